/** The server's marks within a line, in the editor's terms. */

import * as vscode from "vscode";
import type { InlineHunk, Mark } from "../protocol";

/** Whether a hunk is drawn inside its lines. One with a warning or a remark needs a box to say it in. */
export function isInLine({ in_line, state, remarks, flags }: InlineHunk): boolean {
  return in_line.length > 0 && state !== "conflict" && !remarks.length && !flags.length;
}

/** The server counts code points, and the editor UTF-16 units. */
export function rangeOf(document: vscode.TextDocument, hunk: InlineHunk, { line, start, end }: Mark): vscode.Range {
  const row = Math.min(hunk.start + line, document.lineCount - 1);
  const points = Array.from(document.lineAt(row).text);
  const column = (count: number) => points.slice(0, count).join("").length;
  return new vscode.Range(row, column(start), row, column(end));
}

/** For text that a decoration adds. It is CSS content, in which a run of blanks would shrink to one. */
export function ghostText(text: string): string {
  return text.replaceAll(" ", "\u00a0").replaceAll("\t", "→");
}
