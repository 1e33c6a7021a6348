/** What is offered at the end of a review: saving, sending the comments, and the server's steps, such as the commit. */

import * as vscode from "vscode";
import type { Actions } from "../actions/actions";
import type { Waiting } from "../comments/waiting";
import { counted } from "../labels";
import { plain } from "../text";
import type { Review } from "./review";
import { save } from "./saving";

interface Step {
  id: string;
  title: string;
  run: () => Promise<void>;
}

export class LastSteps {
  constructor(
    private readonly review: Review,
    private readonly waiting: Waiting,
    private readonly actions: Actions,
  ) {}

  /** With `byKey` they are in a list, which takes the focus. Otherwise they are in a notification. Nothing waits for it. */
  offer(byKey: boolean): void {
    void this.actions.attempt(() => this.ask(byKey, false));
  }

  private async ask(byKey: boolean, saved: boolean): Promise<void> {
    const { review, waiting, actions } = this;
    const { run, unsaved, last_steps, lacks } = review.state;
    const files = saved ? [] : unsaved.map((uri) => vscode.Uri.parse(uri));
    const saving = async () => {
      await save(files);
      await this.ask(byKey, true);
    };
    const steps: Step[] = [
      ...(files.length ? [{ id: "save", title: `Save ${counted(files.length, "file")}`, run: saving }] : []),
      ...[...lacks.map(({ action }) => action), ...waiting.waysOf(run), ...last_steps].map((action) => ({
        id: action.id,
        title: plain(action.title),
        run: () => actions.perform(action, byKey),
      })),
    ];
    if (!steps.length) return;
    const lacking = lacks.length ? ` What you accepted lacks ${counted(lacks.length, "hunk")}.` : "";
    const message = (saved ? "Saved." : standing(review)) + lacking;
    const items = steps.map((step) => ({ label: step.title, run: step.run }));
    // A notification has room for two buttons, if one of them is short.
    const buttons = steps.flatMap((step, index) =>
      step.id === "commit" ? { ...step, title: "Commit…" } : index ? [] : step,
    );
    const chosen = byKey
      ? await vscode.window.showQuickPick(items, { placeHolder: message, ignoreFocusOut: true })
      : await vscode.window.showInformationMessage(message, ...buttons);
    await chosen?.run();
  }
}

function standing(review: Review): string {
  const { lane } = review.state;
  const open = review.allPlaces().filter(({ folded }) => !folded);
  if (!open.length) return "No hunk is left to decide.";
  const areOthers = lane && open.every(({ alternatives }) => alternatives.every(({ lanes }) => !lanes.includes(lane)));
  return `${counted(open.length, "hunk")} left${areOthers ? `, but none of lane ${lane}` : ""}.`;
}
