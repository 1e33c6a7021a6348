/** The line of commands above each hunk. */

import * as vscode from "vscode";
import { counted } from "../labels";
import { plain } from "../text";
import type { Place, Review } from "./review";
import { HUNK_SCHEME, placesIn } from "./wholeFile";

/** About what a comment thread shows without scrolling. */
const THREAD_LINES = 10;
const THREAD_COLUMNS = 200;

export function showLenses(review: Review): vscode.Disposable {
  return vscode.languages.registerCodeLensProvider([{ scheme: "file" }, { scheme: HUNK_SCHEME }], {
    onDidChangeCodeLenses: review.onChange,
    provideCodeLenses: async (document, token) => {
      // While this waits, the editor keeps the earlier lenses and moves them with the text.
      if (!(await review.caughtUp(document, token))) return undefined;
      return placesIn(review, document).flatMap((place) => lensesOf(place, document));
    },
  });
}

function lensesOf(place: Place, document: vscode.TextDocument): vscode.CodeLens[] {
  const { shown, alternatives } = place;
  const inDiff = document.uri.scheme === HUNK_SCHEME;
  const line = inDiff || shown.kind === "file" ? 0 : shown.start;
  const range = document.validateRange(new vscode.Range(line, 0, line, 0));
  const lens = (title: string, command: string, tooltip: string) =>
    new vscode.CodeLens(range, { title, command, tooltip, arguments: [place] });

  if (place.folded && !inDiff) {
    return [
      lens(`Show ${counted(alternatives.length, "other proposal")}`, "fanlane.hunk.cycle", shown.reason),
      lens("Dismiss", "fanlane.hunk.reject", "Reject what the other lanes propose here"),
    ];
  }
  const lenses = [
    lens("$(check)\u00a0Accept", "fanlane.hunk.accept", "Accept this hunk"),
    lens("$(close)\u00a0Reject", "fanlane.hunk.reject", "Reject this hunk"),
  ];
  if (alternatives.length > 1) {
    const title = `$(arrow-swap)\u00a0Alternative ${alternatives.indexOf(shown) + 1} of ${alternatives.length}`;
    lenses.push(lens(title, "fanlane.hunk.cycle", "Show the next alternative"));
  }
  const hasThread = !inDiff && shown.added.length > 0;
  const words = [shown.label, ...shown.remarks].join(" · ");
  if (!hasThread) lenses.push(lens(plain(words), inDiff ? "" : "fanlane.hunk.diff", "Show as a diff"));
  else if (shown.added.length > THREAD_LINES || shown.added.some((line) => line.length > THREAD_COLUMNS)) {
    lenses.push(lens("Show all of it", "fanlane.hunk.diff", "The box below may show only a part"));
  }
  return lenses;
}
