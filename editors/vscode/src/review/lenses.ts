/** The line of commands above each hunk in the user's own file. */

import * as vscode from "vscode";
import { lensesOf } from "./offers";
import type { Place, Review } from "./review";
import { onReviewStyle, reviewStyle } from "./surface";

/** What only adds lines has a box, and a lens would stand below that, where it seems to belong to the next hunk. */
const hasLens = ({ shown, folded }: Place) =>
  shown.kind === "lines" && (folded || shown.start < shown.end || !shown.added.length);

export function showLenses(review: Review): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  const provider: vscode.CodeLensProvider = {
    onDidChangeCodeLenses: changed.event,
    provideCodeLenses: async (document, token) => {
      if (reviewStyle() !== "inline") return [];
      // While this waits, the editor keeps the earlier lenses and moves them with the text.
      if (!(await review.caughtUp(document, token))) return undefined;
      return review
        .places(document.uri)
        .filter(hasLens)
        .flatMap((place) => {
          const { start } = place.shown;
          return lensesOf(review, place, document.validateRange(new vscode.Range(start, 0, start, 0)));
        });
    },
  };
  return [
    vscode.languages.registerCodeLensProvider({ scheme: "file" }, provider),
    review.onChange(() => changed.fire()),
    onReviewStyle(() => changed.fire()),
  ];
}
