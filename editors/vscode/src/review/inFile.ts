/** The user's own file as a way of showing hunks. marks.ts, lenses.ts and threads.ts draw them. */

import * as vscode from "vscode";
import type { InlineHunk } from "../protocol";
import { isInLine, rangeOf } from "./inLine";
import type { Place, Review } from "./review";
import { type Cursor, reviewStyle, type Surface } from "./surface";

/** The lines left above a hunk that is scrolled to. */
const CONTEXT = 4;
/** A box of more lines may push the line below it off the screen. */
const TALL = 15;

export class InFile implements Surface {
  constructor(private readonly review: Review) {}

  takes({ shown, file }: Place): boolean {
    return shown.kind === "lines" && file.exists;
  }

  async reveal({ uri, shown }: Place): Promise<void> {
    const before = vscode.window.activeTextEditor;
    const editor = await vscode.window.showTextDocument(uri);
    const { document } = editor;
    const isAtTop = shown.start === shown.end && shown.added.length > TALL;
    const above = placeAt(this.review.places(uri), shown.start - 1, document.lineCount)?.shown.id === shown.id;
    const start = document.validatePosition(
      new vscode.Position(Math.max(shown.start - Number(isAtTop && above), 0), 0),
    );
    editor.selection = new vscode.Selection(start, start);
    // In a file that has just been opened, boxes are still to come, and would push the hunk down.
    const first = Math.max(shown.start - 1, 0);
    const last = Math.min(shown.end + 1, document.lineCount - 1);
    if (editor !== before || !isShown(editor, first, first) || !isShown(editor, last, last)) {
      const top = Math.max(shown.start - CONTEXT, 0);
      editor.revealRange(new vscode.Range(top, 0, top, 0), vscode.TextEditorRevealType.AtTop);
    }
    // This opens a fold around it, and brings an edit far to the right into view.
    const edit = isInLine(shown) && shown.in_line[0];
    if (!isAtTop) editor.revealRange(edit ? rangeOf(document, shown, edit) : editor.selection);
  }

  cursor(): Cursor | undefined {
    const editor = vscode.window.activeTextEditor;
    if (editor?.document.uri.scheme !== "file") return undefined;
    const { document, selection } = editor;
    const file = document.uri;
    // A selection of whole lines ends at the start of the next.
    const last = selection.end.line - Number(!selection.isSingleLine && selection.end.character === 0);
    const line = Math.min(selection.active.line, last);
    const place = placeAt(this.review.places(file), line, document.lineCount);
    if (!place) return { file, line, isInSight: false };
    const { start, end } = place.shown;
    if (reviewStyle() !== "inline") return { file, line: start, isInSight: false };
    const isInSight = isShown(editor, start === end ? start - 1 : start, Math.max(start, end - 1));
    const removed = selection.isEmpty ? [] : linesWithin(place.shown, selection.start.line, last);
    return { file, line, place, isInSight, selected: removed.length ? { removed } : undefined };
  }

  caughtUp(token: vscode.CancellationToken): Promise<boolean> {
    const document = vscode.window.activeTextEditor?.document;
    return document ? this.review.caughtUp(document, token) : Promise.resolve(true);
  }
}

/** Added lines go by the line that will follow them, or else by the one before. */
function placeAt(places: Place[], line: number, lineCount: number): Place | undefined {
  const inline = places.filter(({ shown }) => shown.kind === "lines");
  return (
    inline.find(({ shown }) => shown.start === line || (shown.start < line && line < shown.end)) ??
    inline.find(({ shown }) => shown.start === shown.end && Math.min(shown.start, lineCount) === line + 1)
  );
}

/** Whether any of these lines is on the screen. */
function isShown({ visibleRanges }: vscode.TextEditor, first: number, last: number): boolean {
  return visibleRanges.some(({ start, end }) => start.line <= last && first <= end.line);
}

/** Which of a hunk's old lines are among the file's lines `first` to `last`. */
function linesWithin({ start, end }: InlineHunk, first: number, last: number): number[] {
  const lines = Array.from({ length: end - start }, (_, index) => index);
  return lines.filter((index) => first <= start + index && start + index <= last);
}
