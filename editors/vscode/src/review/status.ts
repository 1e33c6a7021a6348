/** Tells the status bar, the menus and the key bindings how the review stands. */

import * as vscode from "vscode";
import { counted } from "../labels";
import type { Review } from "./review";
import { placesIn } from "./wholeFile";

export function showReviewStatus(review: Review): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem("review", vscode.StatusBarAlignment.Left, 1);
  item.name = "Fanlane Review";
  item.command = "fanlane.hunk.next";
  const draw = () => {
    const { run, open, summary } = review.state;
    const document = vscode.window.activeTextEditor?.document;
    const context = {
      reviewing: run !== null,
      hunksHere: document !== undefined && placesIn(review, document).length > 0,
      pathsWithHunks: review.files().map((uri) => uri.fsPath),
    };
    for (const [name, value] of Object.entries(context)) {
      void vscode.commands.executeCommand("setContext", `fanlane.${name}`, value);
    }
    item.text = `$(git-compare) ${counted(open, "hunk")}`;
    item.tooltip = `${summary} Click for the next hunk.`;
    if (run) item.show();
    else item.hide();
  };
  return [item, review.onChange(draw), vscode.window.onDidChangeActiveTextEditor(draw)];
}
