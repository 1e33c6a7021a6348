/** What is drawn on a proposal: the commands below each hunk, its warnings, and the mark of the current one. */

import * as vscode from "vscode";
import type { InlineHunk } from "../protocol";
import { lensesOf, positionOf } from "../review/offers";
import type { Review } from "../review/review";
import type { Surfaces } from "../review/surface";
import { plain } from "../text";
import { PROPOSAL, type Proposals } from "./proposals";
import type { Span } from "./splice";

/** A hunk that is closer than this to both its neighbours has commands only while it is current, so a screen holds a dozen. */
const ROOM_LINES = 3;
/** The end of a taller hunk may be off the screen. So it says how long it is, and has its commands on top too. */
const TALL_LINES = 20;
/** An editor cannot bear thousands of lenses. */
const NEAREST = 50;

export function drawProposals(review: Review, surfaces: Surfaces, proposals: Proposals): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  const accent = new vscode.ThemeColor("focusBorder");
  const edge = (borderWidth: string) =>
    vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      borderStyle: "solid",
      borderColor: accent,
      borderWidth,
    });
  const [bar, rule] = [edge("0 0 0 3px"), edge("2px 0 0 0")];
  const badge = vscode.window.createTextEditorDecorationType({
    after: {
      margin: "0 0 0 2ch",
      color: new vscode.ThemeColor("button.foreground"),
      backgroundColor: new vscode.ThemeColor("button.background"),
    },
  });
  const isCurrent = ({ place }: Span) => place.key === surfaces.current?.key;

  let drawn = "";

  function lensesIn(document: vscode.TextDocument, spans: Span[]): vscode.CodeLens[] {
    const current = Math.max(0, spans.findIndex(isCurrent));
    const near = spans.slice(Math.max(0, current - NEAREST), current + NEAREST + 1);
    const reveal = ({ place, start }: Span) =>
      new vscode.CodeLens(lineOf(document, start), {
        title: `$(unfold)\u00a0Show hunk ${place.shown.number}`,
        tooltip: "It is too close to another hunk for both to be marked exactly",
        command: "fanlane.hunk.reveal",
        arguments: [place],
      });
    return [
      ...commandsOf(
        document,
        near.filter(({ isCrowdedOut }) => !isCrowdedOut),
      ),
      ...near.filter(({ isCrowdedOut }) => isCrowdedOut).map(reveal),
    ];
  }

  function commandsOf(document: vscode.TextDocument, spans: Span[]): vscode.CodeLens[] {
    return spans.flatMap((span, index) => {
      const { start, end, place } = span;
      const [before, after] = [spans[index - 1]?.end ?? -Infinity, spans[index + 1]?.start ?? Infinity];
      const hasRoom = Math.max(start - before, after - end) >= ROOM_LINES;
      return [
        ...(place.folded ? [] : warningsOf(place.shown, lineOf(document, start))),
        ...(end - start > TALL_LINES ? lensesOf(review, place, lineOf(document, start)) : []),
        // Below the hunk, because a lens on its first line would come between the old lines and the new.
        ...(hasRoom || isCurrent(span) || place.folded ? lensesOf(review, place, lineOf(document, end)) : []),
      ];
    });
  }

  function draw(): void {
    const wanted: unknown[] = [];
    for (const editor of vscode.window.visibleTextEditors) {
      const spans = proposals.spans(editor.document);
      if (!spans) continue;
      const [lines, gaps, badges] = [[], [], []] as [vscode.Range[], vscode.Range[], vscode.DecorationOptions[]];
      for (const span of spans.filter((each) => isCurrent(each) && !each.isCrowdedOut)) {
        const { start, end } = span;
        const first = editor.document.lineAt(Math.min(start, editor.document.lineCount - 1)).range;
        (start === end ? gaps : lines).push(first.with({ end: new vscode.Position(Math.max(start, end - 1), 0) }));
        const contentText = `\u00a0${badgeOf(review, span)}\u00a0`;
        badges.push({ range: new vscode.Range(first.end, first.end), renderOptions: { after: { contentText } } });
      }
      editor.setDecorations(bar, lines);
      editor.setDecorations(rule, gaps);
      editor.setDecorations(badge, badges);
      wanted.push(
        spans.map(({ place }) => [place.shown, ...place.alternatives].map(({ id }) => id)),
        lensesIn(editor.document, spans).map(({ range, command }) => [range.start.line, command?.title]),
      );
    }
    // VS Code drops a click on a lens that it redraws.
    if (JSON.stringify(wanted) !== drawn) changed.fire();
    drawn = JSON.stringify(wanted);
  }

  const lenses = vscode.languages.registerCodeLensProvider(
    { scheme: PROPOSAL },
    {
      onDidChangeCodeLenses: changed.event,
      provideCodeLenses: async (document, token) => {
        // While this waits, the editor keeps the earlier lenses and moves them with the text.
        const spans = await proposals.settled(document, token);
        return spans && lensesIn(document, spans);
      },
    },
  );
  return [bar, rule, badge, lenses, proposals.onChange(draw), surfaces.onCurrent(draw)];
}

function badgeOf(review: Review, { start, end, old, place }: Span): string {
  const parts = [
    (start === end && !place.folded ? "↑ " : "") + positionOf(review, place),
    end - start > TALL_LINES && `${end - start} lines`,
    old.end - old.start > 1 && `${start === end ? "removes" : "replaces"} your lines ${old.start + 1}–${old.end}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

export function lineOf(document: vscode.TextDocument, line: number): vscode.Range {
  return document.validateRange(new vscode.Range(line, 0, line, 0));
}

export function note(range: vscode.Range, icon: string, text: string): vscode.CodeLens {
  return new vscode.CodeLens(range, { title: `$(${icon})\u00a0${plain(text)}`, command: "" });
}

function warningsOf({ state, flags, label, remarks }: InlineHunk, range: vscode.Range): vscode.CodeLens[] {
  return [
    ...(flags.length ? [note(range, "warning", label)] : []),
    ...(state === "conflict" ? [note(range, "warning", "A conflict: your side is red, and the lane's is green")] : []),
    ...remarks.map((remark) => note(range, "info", remark)),
  ];
}
