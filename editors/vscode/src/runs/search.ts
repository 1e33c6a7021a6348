/** Picks any run of the workspace, however old. The server does the searching. */

import * as vscode from "vscode";
import { counted } from "../labels";
import type { RunEntry } from "../protocol";
import { plain } from "../text";
import type { Runs, Subject } from "./runs";

const TASK_CHARACTERS = 200;

function itemOf({ id, title, detail, task }: RunEntry) {
  const words = task.trim().replace(/\s+/g, " ");
  const rest = title.includes(words) ? undefined : plain(words.slice(0, TASK_CHARACTERS));
  return { id, label: plain(title), description: plain(detail), detail: rest, alwaysShow: true };
}

export async function searchRuns(runs: Runs): Promise<Subject | undefined> {
  const picker = vscode.window.createQuickPick<ReturnType<typeof itemOf>>();
  Object.assign(picker, { placeholder: "Which run? Type words of its task", ignoreFocusOut: true });
  const run = await new Promise<string | undefined>((resolve, reject) => {
    let isAccepted = false;
    const search = (query: string) => {
      picker.busy = true;
      isAccepted = false;
      runs.search(query).then(({ runs: found, more }) => {
        if (query !== picker.value) return;
        picker.items = found.map(itemOf);
        picker.title = found.length ? (more ? `And ${counted(more, "older run")}` : undefined) : "No run matches";
        picker.busy = false;
        if (isAccepted && found[0]) resolve(found[0].id);
      }, reject);
    };
    picker.onDidChangeValue(search);
    picker.onDidAccept(() => {
      // Enter can come before the answer, while the list is still that of fewer letters.
      if (picker.busy) isAccepted = true;
      else if (picker.selectedItems[0]) resolve(picker.selectedItems[0].id);
    });
    picker.onDidHide(() => resolve(undefined));
    picker.show();
    search("");
  }).finally(() => picker.dispose());
  if (run === undefined) return undefined;
  await runs.open(run);
  return { run };
}
