/** What is offered at the end of a review: saving, and then the server's last steps, such as the check. */

import * as vscode from "vscode";
import type { Actions } from "../actions/actions";
import { counted } from "../labels";
import { plain } from "../text";
import type { Review } from "./review";

interface Step {
  title: string;
  run: () => Promise<void>;
}

/** With `byKey` they are in a list, which takes the focus. Otherwise they are in a notification. */
export async function offerLastSteps(review: Review, actions: Actions, byKey: boolean, saved = false): Promise<void> {
  const { unsaved, last_steps, lacks } = review.state;
  const files = saved ? [] : unsaved.map((uri) => vscode.Uri.parse(uri));
  const saving = async () => {
    await save(files);
    await offerLastSteps(review, actions, byKey, true);
  };
  const steps: Step[] = [
    ...(files.length ? [{ title: `Save ${counted(files.length, "file")}`, run: saving }] : []),
    ...[...lacks.map(({ action }) => action), ...last_steps].map((action) => ({
      title: plain(action.title),
      run: () => actions.perform(action, byKey),
    })),
  ];
  if (!steps.length) return;
  const lacking = lacks.length ? ` What you accepted lacks ${counted(lacks.length, "hunk")}.` : "";
  const message = (saved ? "Saved." : standing(review)) + lacking;
  const items = steps.map((step) => ({ label: step.title, run: step.run }));
  const chosen = byKey
    ? await vscode.window.showQuickPick(items, { placeHolder: message, ignoreFocusOut: true })
    : await vscode.window.showInformationMessage(message, ...steps.slice(0, 1));
  await chosen?.run();
}

function standing(review: Review): string {
  const { lane } = review.state;
  const open = review.allPlaces().filter(({ folded }) => !folded);
  if (!open.length) return "No hunk is left to decide.";
  const areOthers = lane && open.every(({ alternatives }) => alternatives.every(({ lanes }) => !lanes.includes(lane)));
  return `${counted(open.length, "hunk")} left${areOthers ? `, but none of lane ${lane}` : ""}.`;
}

/** By document, as a file that was edited while it had no tab may have none yet. */
async function save(files: vscode.Uri[]): Promise<void> {
  for (const uri of files) {
    const document = await vscode.workspace.openTextDocument(uri);
    if (document.isDirty && !(await document.save())) {
      throw new Error(`${vscode.workspace.asRelativePath(uri)} could not be saved. Open it and save it to see why.`);
    }
  }
}
