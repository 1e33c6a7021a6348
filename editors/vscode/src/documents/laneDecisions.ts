/** Accepting and rejecting in a lane's diff. It goes on showing all of the lane's work, and says what was decided. */

import * as vscode from "vscode";
import { actionOf, type Actions } from "../actions/actions";
import { isInSight } from "../diff/diffStyle";
import { lineOf, note } from "../diff/drawing";
import { holds, type Lines } from "../diff/splice";
import type { HunkInLane } from "../protocol";
import { type Compared, isLanesVersion, LANE, type LaneListings, sideAt } from "./laneListings";
import { NOT_YET } from "./laneLive";

/** What a lens passes. */
interface Decision extends Compared {
  verb: "accept" | "reject" | "restore";
  hunks: string[];
}

/** An editor cannot bear thousands of lenses. A file with more hunks is decided whole here, or by keys. */
const MOST_LENSES = 200;

const isOpen = ({ state }: HunkInLane) => state === "pending" || state === "conflict";
const hasLines = (hunk: HunkInLane): hunk is HunkInLane & Lines => hunk.start !== null;

export function decideInLaneDiffs(listings: LaneListings, actions: Actions): vscode.Disposable[] {
  async function decide({ verb, run, lane, hunks }: Decision): Promise<void> {
    await actions.perform(actionOf(`fanlane.${verb}`, { run, lane, hunks }));
    await listings.get({ run, lane }, true);
  }

  function shownIn(document: vscode.TextDocument) {
    const [side, file] = [sideAt(document.uri), isLanesVersion(document.uri) && listings.fileShownBy(document)];
    return side && file ? { run: side.run, lane: side.lane, hunks: file.hunks } : undefined;
  }

  function lenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const shown = shownIn(document);
    if (!shown?.hunks.length) return [];
    const row = (hunks: HunkInLane[], line: number, what: string) => {
      const [range, open] = [lineOf(document, line), hunks.filter(isOpen)];
      const lens = (title: string, verb: Decision["verb"], chosen: HunkInLane[]) => {
        const decision: Decision = { ...shown, verb, hunks: chosen.map(({ id }) => id) };
        return new vscode.CodeLens(range, { title, command: "fanlane.laneDiff.decide", arguments: [decision] });
      };
      const warnings = new Set(open.flatMap(({ warning }) => warning || []));
      if (open.length) {
        return [
          lens(`$(check)\u00a0Accept${what}`, "accept", open),
          lens(`$(close)\u00a0Reject${what}`, "reject", open),
          ...[...warnings].map((warning) => note(range, "warning", warning)),
        ];
      }
      const rejected = hunks.filter(({ state }) => state === "rejected");
      if (!rejected.length) return [note(range, "pass-filled", "Accepted")];
      return [note(range, "circle-slash", "Rejected"), lens("Offer it again", "restore", rejected)];
    };
    const located = shown.hunks.filter(hasLines).slice(0, MOST_LENSES);
    const isFileLeft = shown.hunks.filter(isOpen).length > 1 || located.length < shown.hunks.length;
    return [
      // Below each hunk, as in a review. The top of a file can be folded away, so its commands follow the first hunk's.
      ...located.flatMap((hunk) => row([hunk], hunk.end, "")),
      ...(isFileLeft ? row(shown.hunks, located[0]?.end ?? 0, " file") : []),
    ];
  }

  function atCursor() {
    const editor = vscode.window.activeTextEditor;
    const side = editor && sideAt(editor.document.uri);
    if (side && listings.known(side)?.live) throw new Error(NOT_YET);
    const shown = editor && shownIn(editor.document);
    if (!editor || !shown) throw new Error("Put the cursor in the lane's version of a file first.");
    return { editor, ...shown };
  }

  function goTo(editor: vscode.TextEditor, { start, end }: Lines): void {
    const at = lineOf(editor.document, start).start;
    editor.selection = new vscode.Selection(at, at);
    editor.revealRange(new vscode.Range(start, 0, end, 0));
  }

  async function onHunk(verb: Decision["verb"]): Promise<void> {
    const { editor, run, lane, hunks } = atCursor();
    if (!hunks.some(hasLines)) return onFile(verb);
    const [open, { line }] = [hunks.filter(isOpen).filter(hasLines), editor.selection.active];
    const here = open.find((hunk) => holds(hunk, line, editor.document.lineCount));
    if (here && isInSight(editor, here)) return decide({ verb, run, lane, hunks: [here.id] });
    // Never decide on a hunk that the user may not have seen: show it, and let them press again.
    const next = here ?? open.find(({ start }) => start > line) ?? open[0];
    if (next) goTo(editor, next);
    else vscode.window.setStatusBarMessage("Fanlane: no hunk of this file is left to decide", 4000);
  }

  async function onFile(verb: Decision["verb"]): Promise<void> {
    const { run, lane, hunks } = atCursor();
    const open = hunks.filter(isOpen).map(({ id }) => id);
    if (!open.length)
      throw new Error("Nothing of this file is left to decide here. Fanlane: Review Lane has the rest.");
    await decide({ verb, run, lane, hunks: open });
  }

  // In a tab of several files, `resourceScheme` is not that of the file with the cursor.
  const setContext = (editor?: vscode.TextEditor) =>
    vscode.commands.executeCommand("setContext", "fanlane.inLaneDiff", editor?.document.uri.scheme === LANE);
  void setContext(vscode.window.activeTextEditor);

  return [
    vscode.languages.registerCodeLensProvider(
      { scheme: LANE },
      { onDidChangeCodeLenses: listings.onChange, provideCodeLenses: lenses },
    ),
    vscode.window.onDidChangeActiveTextEditor(setContext),
    actions.command("fanlane.laneDiff.decide", decide),
    actions.command("fanlane.laneDiff.accept", () => onHunk("accept")),
    actions.command("fanlane.laneDiff.reject", () => onHunk("reject")),
    actions.command("fanlane.laneDiff.acceptFile", () => onFile("accept")),
    actions.command("fanlane.laneDiff.rejectFile", () => onFile("reject")),
  ];
}
