/** The count of waiting comments, and the list from which they are sent, found again or deleted. */

import * as vscode from "vscode";
import type { Actions } from "../actions/actions";
import { counted } from "../labels";
import type { Review } from "../review/review";
import type { Surfaces } from "../review/surface";
import type { Runs } from "../runs/runs";
import { plain } from "../text";
import { linesNamed } from "./threads";
import { addresseeOf, type Kept, type Waiting } from "./waiting";
import type { Writing } from "./writing";

interface Parts {
  runs: Runs;
  review: Review;
  surfaces: Surfaces;
  actions: Actions;
  waiting: Waiting;
  writing: Writing;
}

interface Item extends vscode.QuickPickItem {
  run?: () => unknown;
  comment?: Kept;
}

const DELETE = { iconPath: new vscode.ThemeIcon("trash"), tooltip: "Delete Comment" };

export function registerSending({ runs, review, surfaces, actions, waiting, writing }: Parts): vscode.Disposable[] {
  const count = vscode.window.createStatusBarItem("comments", vscode.StatusBarAlignment.Left, 1.85);
  Object.assign(count, { name: "Fanlane Comments", command: "fanlane.comment.send", tooltip: "Send the comments…" });

  function drawCount(): void {
    const { length } = waiting.all();
    count.text = `$(comment-discussion) ${counted(length, "comment")} to send`;
    if (length) count.show();
    else count.hide();
    void vscode.commands.executeCommand("setContext", "fanlane.hasComments", length > 0);
  }

  async function goTo(comment: Kept): Promise<void> {
    const { run, id, hunk, uri, path, start, text } = comment;
    const place = review.state.run === run ? review.showing(hunk ?? "") : undefined;
    if (place?.shown.kind === "lines") return surfaces.reveal(place);
    const selection = new vscode.Range(start, 0, start, 0);
    const edit = () => writing.ask({ run, comment: id }, `Edit the comment on ${path}`, text);
    // Its file may be gone, or not be text.
    await vscode.window.showTextDocument(vscode.Uri.parse(uri), { selection }).then(undefined, edit);
  }

  function itemsOf(run: string): Item[] {
    const ways = waiting.waysOf(run);
    const comments = waiting.all().filter((comment) => comment.run === run);
    return [
      { label: plain(runs.view(run)?.title ?? ""), kind: vscode.QuickPickItemKind.Separator },
      ...ways.map((way) => ({ label: `$(send) ${plain(way.title)}`, run: () => actions.answer(way, {}) })),
      ...ways.map((way) => ({
        label: `$(edit) ${plain(way.title)}, with a message…`,
        run: () => actions.perform(way, true),
      })),
      { label: "waiting", kind: vscode.QuickPickItemKind.Separator },
      ...comments.map((comment) => ({
        label: `$(comment) ${plain(comment.text.replace(/^>.*\n/gm, "").replace(/\s+/g, " "))}`,
        description: plain(`${comment.path}, ${linesNamed(comment)} · for ${addresseeOf(comment.lane)}`),
        buttons: [DELETE],
        comment,
        run: () => goTo(comment),
      })),
    ];
  }

  async function send(): Promise<void> {
    if (!waiting.all().length) throw new Error("No comment waits. Write one with Fanlane: Comment Here.");
    const picker = vscode.window.createQuickPick<Item>();
    const fill = () => {
      const commented = new Set(waiting.all().map(({ run }) => run));
      const order = new Set([review.state.run ?? "", ...runs.overview.runs]);
      picker.items = [...order].filter((run) => commented.has(run)).flatMap(itemsOf);
      if (!commented.size) picker.hide();
    };
    Object.assign(picker, { placeholder: "Send the comments, or go to one", ignoreFocusOut: true });
    picker.onDidTriggerItemButton(({ item: { comment } }) =>
      actions.attempt(() => comment && writing.save({ run: comment.run, comment: comment.id }, "")),
    );
    const following = waiting.onChange(fill);
    fill();
    picker.show();
    const chosen = await new Promise<Item | undefined>((resolve) => {
      picker.onDidAccept(() => resolve(picker.selectedItems[0]));
      picker.onDidHide(() => resolve(undefined));
    });
    vscode.Disposable.from(following, picker).dispose();
    await chosen?.run?.();
  }

  return [count, waiting.onChange(drawCount), actions.command("fanlane.comment.send", send)];
}
