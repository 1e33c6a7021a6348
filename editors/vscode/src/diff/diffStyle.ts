/** The `diff` style: the user's file against its proposal. The right side is read-only, so only the server writes. */

import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Place, Review } from "../review/review";
import { type Cursor, reviewStyle, type Surface } from "../review/surface";
import { fileOf, PROPOSAL, type Proposals } from "./proposals";
import { holds, lineInFile, type Lines, type Span } from "./splice";
import { activeTab, allTabs, close, openTextDiff, uriOf } from "./tabs";

const CONTEXT_LINES = 3;
const PATIENCE_MS = 15_000;

export class DiffStyle implements Surface {
  /** The place last revealed. Two can share a line, such as a deletion and the hunk after it. */
  private aimedAt: string | undefined;

  constructor(
    private readonly review: Review,
    private readonly proposals: Proposals,
    private readonly onOpened: () => Promise<void>,
  ) {}

  takes({ shown, file }: Place): boolean {
    return reviewStyle() === "diff" && shown.kind === "lines" && file.exists;
  }

  async reveal(wanted: Place): Promise<void> {
    const { uri, shown } = wanted;
    await this.proposals.open(wanted, async (document) => {
      const patience = new vscode.CancellationTokenSource();
      const timer = setTimeout(() => patience.cancel(), PATIENCE_MS);
      const spans = await this.proposals.settled(document, patience.token);
      clearTimeout(timer);
      if (!spans) throw new Error("The fanlane server has not caught up with this file. Try again.");
      const span = spans.find(({ place }) => place.alternatives.some(({ id }) => id === shown.id));
      if (!span) return;
      this.aimedAt = span.place.key;
      const at = document.validatePosition(new vscode.Position(span.start, 0));
      // Given a selection, the editor would scroll even to a hunk that is in sight.
      const selection = editorOf(document.uri) ? undefined : new vscode.Range(at, at);
      const title = `${posix.basename(uri.path)} (review)`;
      await openTextDiff(uri, document.uri, title, { selection, preview: true });
      const editor = await editorOnceKnown(document.uri);
      if (!editor) return;
      editor.selection = new vscode.Selection(at, at);
      // It starts above the hunk, because the old lines are drawn between the two.
      const around = new vscode.Range(Math.max(0, span.start - CONTEXT_LINES), 0, span.end + CONTEXT_LINES, 0);
      editor.revealRange(around, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    });
    await this.onOpened();
  }

  cursor(): Cursor | undefined {
    const right = activeProposal();
    if (!right) return undefined;
    const file = fileOf(right.document.uri);
    const active = vscode.window.activeTextEditor;
    const editor = active?.document.uri.toString() === file.toString() ? active : right;
    const linesOf = (span: Span): Lines => (editor === right ? span : span.old);
    const spans = (this.proposals.spans(right.document) ?? []).filter(({ isCrowdedOut }) => !isCrowdedOut);
    const { selection, document } = editor;
    const at = (line: number) => spans.filter((span) => holds(linesOf(span), line, document.lineCount));
    const selected = selectedLines(editor);
    const touched = selected.length ? spans.filter((span) => within(linesOf(span), selected).length) : [];
    const here = touched.length ? touched : at(selection.active.line);
    const span = here.find(({ place }) => place.key === this.aimedAt) ?? here[0];
    const lines = span ? within(linesOf(span), selected) : [];
    return {
      file,
      line: editor === right ? lineInFile(spans, selection.active.line) : selection.active.line,
      place: span?.place,
      isInSight: span !== undefined && isInSight(right, span),
      ...(lines.length && { selected: editor === right ? { added: lines } : { removed: lines } }),
    };
  }

  async caughtUp(token: vscode.CancellationToken): Promise<boolean> {
    const editor = activeProposal();
    return !editor || (await this.proposals.settled(editor.document, token)) !== undefined;
  }

  async tidy(): Promise<void> {
    const isSpent = (uri?: vscode.Uri) =>
      uri?.scheme === PROPOSAL && !this.review.places(fileOf(uri)).some((place) => this.takes(place));
    await close(allTabs().filter((tab) => isSpent(uriOf(tab))));
  }

  /** Opens the user's own file, on the line that the cursor is on or stands for. */
  async goToFile(): Promise<void> {
    const cursor = this.cursor();
    if (!cursor) return;
    const at = new vscode.Position(cursor.line, activeProposal()?.selection.active.character ?? 0);
    await vscode.window.showTextDocument(cursor.file, { selection: new vscode.Range(at, at) });
  }
}

/** The one in the active tab. */
function editorOf(uri: vscode.Uri): vscode.TextEditor | undefined {
  if (uriOf(activeTab())?.toString() !== uri.toString()) return undefined;
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  return [activeTextEditor, ...visibleTextEditors].find((each) => each?.document.uri.toString() === uri.toString());
}

/** The news of a tab and its editors can come after the reply to the command that opened it. */
async function editorOnceKnown(uri: vscode.Uri): Promise<vscode.TextEditor | undefined> {
  for (let tries = 0; tries < 50 && !editorOf(uri); tries++) await sleep(20);
  return editorOf(uri);
}

function activeProposal(): vscode.TextEditor | undefined {
  const uri = uriOf(activeTab());
  return uri?.scheme === PROPOSAL ? editorOf(uri) : undefined;
}

export function isInSight({ visibleRanges }: vscode.TextEditor, { start, end }: Lines): boolean {
  return visibleRanges.some((range) => range.start.line <= end && range.end.line >= start - 1);
}

/** A selection that ends at the start of a line does not hold that line. */
function selectedLines({ selections }: vscode.TextEditor): Lines[] {
  return selections
    .filter(({ isEmpty }) => !isEmpty)
    .map(({ start, end }) => ({ start: start.line, end: end.line + (end.character ? 1 : 0) }));
}

/** Which of these lines are selected, counted from the first of them. */
function within({ start, end }: Lines, selected: Lines[]): number[] {
  if (!selected.length) return [];
  const offsets = Array.from({ length: end - start }, (_, offset) => offset);
  return offsets.filter((offset) =>
    selected.some((lines) => lines.start <= start + offset && start + offset < lines.end),
  );
}
