/** Relates the cursor to hunks, and moves it between them across files. */

import * as vscode from "vscode";
import type { Place, Review } from "./review";
import { diffUri, fileOf, HUNK_SCHEME, placesIn } from "./wholeFile";

const CATCH_UP_MS = 15_000;

/** The active editor, once the hunks' lines agree with what was just typed in it. */
export async function settledEditor(review: Review): Promise<vscode.TextEditor | undefined> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return undefined;
  const patience = new vscode.CancellationTokenSource();
  const timer = setTimeout(() => patience.cancel(), CATCH_UP_MS);
  const current = await review.caughtUp(editor.document, patience.token);
  clearTimeout(timer);
  if (!current) throw new Error("The fanlane server has not caught up with your typing. Try again.");
  return editor;
}

export function placeAtCursor(review: Review, { document, selection }: vscode.TextEditor): Place | undefined {
  const places = placesIn(review, document);
  if (document.uri.scheme === HUNK_SCHEME) return places[0];
  const { line } = selection.active;
  const inline = places.filter(({ shown }) => shown.kind === "lines");
  return (
    inline.find(({ shown }) => shown.start === line || (shown.start < line && line < shown.end)) ??
    inline.find(({ shown }) => shown.start === shown.end && shown.start === line + 1)
  );
}

export async function reveal(place: Place, preserveFocus = false): Promise<void> {
  if (place.shown.kind === "file" || !place.file.exists) {
    await vscode.window.showTextDocument(diffUri(place), { preserveFocus });
    return;
  }
  const selection = new vscode.Range(place.shown.start, 0, place.shown.start, 0);
  const editor = await vscode.window.showTextDocument(place.uri, { selection, preserveFocus });
  editor.revealRange(selection, vscode.TextEditorRevealType.InCenter);
}

export function allPlaces(review: Review): Place[] {
  return review.files().flatMap((uri) => review.places(uri));
}

/** In the file that the user is in if there is one, and else where lines change. */
export function startingPlace(review: Review): Place | undefined {
  const active = vscode.window.activeTextEditor?.document.uri;
  const places = [...(active ? review.places(active) : []), ...allPlaces(review)];
  return places.find(({ shown }) => shown.kind === "lines") ?? places[0];
}

/** Goes to the next or the previous place, and round at the ends. */
export async function step(review: Review, direction: 1 | -1): Promise<void> {
  const editor = await settledEditor(review);
  const places = allPlaces(review);
  if (places.length === 0) {
    vscode.window.setStatusBarMessage("Fanlane: no hunk is left to review", 4000);
    return;
  }
  const position = editor ? positionOf(review, editor, places) : -0.5;
  const index = direction === 1 ? Math.floor(position) + 1 : Math.ceil(position) - 1;
  const place = places.at(index % places.length);
  if (place) await reveal(place);
}

/** The cursor's index in `places`. It is halfway between two when the cursor is on neither. */
function positionOf(review: Review, editor: vscode.TextEditor, places: Place[]): number {
  const here = placeAtCursor(review, editor);
  if (here) return places.findIndex(({ key }) => key === here.key);
  const file = fileOf(editor.document).toString();
  const { line } = editor.selection.active;
  const lastBefore = places.findLastIndex(({ uri, shown }) =>
    uri.toString() === file ? shown.kind === "lines" && shown.start < line : uri.toString() < file,
  );
  return lastBefore + 0.5;
}
