/** Deciding on hunks and files. A command names hunks by id, so the server places them in the text as it is then. */

import * as vscode from "vscode";
import { actionOf, type Actions, pointedAt } from "../actions/actions";
import { allPlaces, placeAtCursor, reveal, settledEditor, startingPlace, step } from "./navigation";
import type { Place, Review } from "./review";
import type { Threads } from "./threads";
import { diffUri, fileOf, HUNK_SCHEME } from "./wholeFile";

export function registerReviewCommands(review: Review, threads: Threads, actions: Actions): vscode.Disposable[] {
  /** Lenses and the tree pass a place, threads pass themselves, and keys and the palette pass nothing. */
  function onPlace(name: string, act: (place: Place, atCursor: boolean) => unknown): vscode.Disposable {
    return actions.command(name, async (...passed: (Place | vscode.CommentThread | undefined)[]) => {
      const pointed = pointedAt(passed.map((given) => (given && "shown" in given ? given : threads.placeOf(given))));
      if (pointed) return act(pointed, false);
      const line = vscode.window.activeTextEditor?.selection.active.line;
      const editor = await settledEditor(review);
      if (editor?.selection.active.line !== line) {
        throw new Error("The cursor moved before the server had caught up, so nothing was done. Press the key again.");
      }
      const place = editor && placeAtCursor(review, editor);
      // Never decide on a hunk that the user may not have seen: show it, and let them press again.
      return place ? act(place, true) : step(review, 1);
    });
  }

  async function decideHunk(command: string, place: Place, atCursor: boolean): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const places = allPlaces(review);
    const following = places[places.findIndex(({ key }) => key === place.key) + 1];
    const hunks = (place.folded ? place.alternatives : [place.shown]).map(({ id }) => id);
    await actions.perform(actionOf(command, { run: place.file.run, hunks }));
    const decided = !review.placeOf(place.uri, place.shown.id);
    if (!decided || !editor || editor !== vscode.window.activeTextEditor) return;
    const next = following && review.placeOf(following.uri, following.key);
    const rest = place.alternatives.map(({ id }) => review.placeOf(place.uri, id)).find((now) => now && !now.folded);
    if (editor.document.uri.toString() === diffUri(place).toString()) {
      await vscode.commands.executeCommand("workbench.action.closeActiveEditor");
      const target = rest ?? next;
      if (target) await reveal(target);
    } else if (atCursor && !rest && next?.shown.kind === "lines" && next.file.uri === place.file.uri) {
      // Only within the file, so that the editor's undo still takes back what was just accepted.
      await reveal(next);
    }
  }

  function onFile(name: string, command: string): vscode.Disposable {
    return actions.command(name, (...passed: (vscode.Uri | undefined)[]) => {
      const given = pointedAt(passed);
      const document = vscode.window.activeTextEditor?.document;
      const uri = given?.scheme === "file" ? given : document && fileOf(document);
      const { run, lane } = review.state;
      if (!uri || !run) throw new Error("Open a file that is under review first.");
      return actions.perform(actionOf(command, { run, lane, files: [uri.toString()] }));
    });
  }

  return [
    onPlace("fanlane.hunk.accept", (place, atCursor) =>
      place.folded ? review.showNextAlternative(place) : decideHunk("fanlane.accept", place, atCursor),
    ),
    onPlace("fanlane.hunk.reject", (place, atCursor) => decideHunk("fanlane.reject", place, atCursor)),
    onPlace("fanlane.hunk.diff", (place) => vscode.window.showTextDocument(diffUri(place))),
    onPlace("fanlane.hunk.reveal", (place) => reveal(place)),
    onPlace("fanlane.hunk.cycle", async (place, atCursor) => {
      review.showNextAlternative(place);
      const now = review.placeOf(place.uri, place.key);
      const inDiff = vscode.window.activeTextEditor?.document.uri.scheme === HUNK_SCHEME;
      if (now && (atCursor || inDiff)) await reveal(now);
    }),
    onFile("fanlane.file.accept", "fanlane.accept"),
    onFile("fanlane.file.reject", "fanlane.reject"),
    actions.command("fanlane.hunk.next", () => step(review, 1)),
    actions.command("fanlane.hunk.previous", () => step(review, -1)),
    actions.command("fanlane.review.stop", () => actions.perform(actionOf("fanlane.review", { stop: true }))),
    actions.onPerformed(({ command }) => {
      const first = command === "fanlane.review" && startingPlace(review);
      if (first) void actions.attempt(() => reveal(first));
    }),
  ];
}
