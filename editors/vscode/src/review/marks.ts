/** Draws hunks on the user's own lines: what goes, small edits as ghost text, and which hunk is the current one. */

import * as vscode from "vscode";
import type { InlineHunk } from "../protocol";
import { ghostText, isInLine, rangeOf } from "./inLine";
import { positionOf } from "./offers";
import type { Review } from "./review";
import { onReviewStyle, reviewStyle, type Surfaces } from "./surface";

/** Themes have no colour for a warning that lets a selection show through. */
const CONFLICT = "rgba(255, 190, 0, 0.16)";

const color = (id: string) => new vscode.ThemeColor(id);

function mark(options: vscode.DecorationRenderOptions): vscode.TextEditorDecorationType {
  const rangeBehavior = vscode.DecorationRangeBehavior.ClosedClosed;
  return vscode.window.createTextEditorDecorationType({ rangeBehavior, ...options });
}

function ruler(id: string): vscode.TextEditorDecorationType {
  const overviewRulerColor = color(`editorOverviewRuler.${id}Foreground`);
  return mark({ overviewRulerColor, overviewRulerLane: vscode.OverviewRulerLane.Center });
}

function bar(width: number, id: string): vscode.DecorationRenderOptions {
  return { isWholeLine: true, borderWidth: `0 0 0 ${width}px`, borderStyle: "solid", borderColor: color(id) };
}

export function showMarks(review: Review, surfaces: Surfaces): vscode.Disposable[] {
  const removedWord = color("diffEditor.removedTextBackground");
  const marks = {
    adding: ruler("added"),
    changing: ruler("modified"),
    removing: ruler("deleted"),
    warning: ruler("warning"),
    waiting: mark(bar(2, "editorGutter.modifiedBackground")),
    removed: mark({ isWholeLine: true, backgroundColor: color("diffEditor.removedLineBackground") }),
    conflict: mark({ isWholeLine: true, backgroundColor: CONFLICT }),
    word: mark({ backgroundColor: removedWord }),
    struck: mark({ backgroundColor: removedWord, textDecoration: "line-through", opacity: "0.75" }),
    ghost: mark({
      after: { color: color("editor.foreground"), backgroundColor: color("diffEditor.insertedTextBackground") },
    }),
  };
  const pointer = {
    lines: mark(bar(3, "focusBorder")),
    position: mark({ after: { color: color("textLink.foreground"), margin: "0 0 0 3ch" } }),
  };
  type Drawing = [keyof typeof marks, vscode.DecorationOptions];

  function* drawingsOf(editor: vscode.TextEditor, hunk: InlineHunk): Generator<Drawing> {
    const { start, end, added, state } = hunk;
    const range = linesOf(hunk);
    const kind = start === end ? "adding" : added.length ? "changing" : "removing";
    yield [state === "conflict" ? "warning" : kind, { range }];
    if (reviewStyle() === "diff") {
      // An editor with no column is a side of a diff, which has its own marks.
      if (editor.viewColumn) yield ["waiting", { range }];
    } else if (isInLine(hunk)) {
      for (const edit of hunk.in_line) {
        const old = rangeOf(editor.document, hunk, edit);
        const renderOptions = { after: { contentText: ghostText(edit.text), margin: old.isEmpty ? "0" : "0 0 0 2px" } };
        if (!old.isEmpty) yield ["struck", { range: old }];
        if (edit.text) yield ["ghost", { range: old.with(old.end), renderOptions }];
      }
    } else if (start < end) {
      yield [state === "conflict" ? "conflict" : "removed", { range }];
      for (const word of hunk.removed_marks) yield ["word", { range: rangeOf(editor.document, hunk, word) }];
    }
  }

  function draw(editor: vscode.TextEditor): void {
    const drawings = review
      .places(editor.document.uri)
      .flatMap(({ shown, folded }) => (shown.kind === "lines" && !folded ? [...drawingsOf(editor, shown)] : []));
    for (const [name, type] of Object.entries(marks)) {
      editor.setDecorations(
        type,
        drawings.flatMap(([wanted, options]) => (wanted === name ? options : [])),
      );
    }
    point(editor);
  }

  function point(editor: vscode.TextEditor): void {
    const place = reviewStyle() === "inline" && editor === vscode.window.activeTextEditor && surfaces.cursor()?.place;
    if (!place) {
      for (const type of Object.values(pointer)) editor.setDecorations(type, []);
      return;
    }
    const { start, end } = place.shown;
    // What only adds lines has none of its own, so the line above points down at its box.
    const isBelow = start === end && !place.folded;
    const row = Math.min(start - Number(isBelow), editor.document.lineCount - 1);
    const range = row < 0 ? undefined : editor.document.lineAt(row).range;
    const renderOptions = { after: { contentText: ghostText(`${isBelow ? "▼" : "◀"} ${positionOf(review, place)}`) } };
    editor.setDecorations(pointer.lines, isBelow ? [] : [linesOf(place.shown)]);
    editor.setDecorations(pointer.position, range ? [{ range: range.with(range.end), renderOptions }] : []);
  }

  const inEachFile = (paint: (editor: vscode.TextEditor) => void) => () => {
    for (const editor of vscode.window.visibleTextEditors) {
      if (editor.document.uri.scheme === "file" && review.isCurrent(editor.document)) paint(editor);
    }
  };
  return [
    ...Object.values(marks),
    ...Object.values(pointer),
    review.onChange(inEachFile(draw)),
    vscode.window.onDidChangeVisibleTextEditors(inEachFile(draw)),
    onReviewStyle(inEachFile(draw)),
    surfaces.onCurrent(inEachFile(point)),
    vscode.window.onDidChangeTextEditorSelection(inEachFile(point)),
  ];
}

function linesOf({ start, end }: InlineHunk): vscode.Range {
  return new vscode.Range(start, 0, Math.max(start, end - 1), Number.MAX_SAFE_INTEGER);
}
