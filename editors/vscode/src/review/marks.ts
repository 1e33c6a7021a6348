/** Marks the lines that hunks would remove, and every hunk's place in the scroll bar. */

import * as vscode from "vscode";
import type { InlineHunk } from "../protocol";
import type { Review } from "./review";

function mark(ruler: string, background?: string): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
    backgroundColor: background && new vscode.ThemeColor(background),
    overviewRulerColor: new vscode.ThemeColor(ruler),
    overviewRulerLane: vscode.OverviewRulerLane.Center,
  });
}

export function showMarks(review: Review): vscode.Disposable[] {
  const marks = {
    removed: mark("editorOverviewRuler.deletedForeground", "diffEditor.removedLineBackground"),
    conflict: mark("editorOverviewRuler.warningForeground", "editor.findMatchHighlightBackground"),
    inserted: mark("editorOverviewRuler.addedForeground"),
  };
  const markOf = ({ start, end, state }: InlineHunk) =>
    start === end ? marks.inserted : state === "conflict" ? marks.conflict : marks.removed;

  const draw = () => {
    for (const editor of vscode.window.visibleTextEditors) {
      if (!review.isCurrent(editor.document)) continue;
      const hunks = review
        .places(editor.document.uri)
        .flatMap(({ shown, folded }) => (shown.kind === "lines" && !folded ? shown : []));
      for (const type of Object.values(marks)) {
        editor.setDecorations(type, hunks.filter((hunk) => markOf(hunk) === type).map(linesOf));
      }
    }
  };
  return [...Object.values(marks), review.onChange(draw), vscode.window.onDidChangeVisibleTextEditors(draw)];
}

function linesOf({ start, end }: InlineHunk): vscode.Range {
  return new vscode.Range(start, 0, Math.max(start, end - 1), Number.MAX_SAFE_INTEGER);
}
