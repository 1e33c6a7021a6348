/** A file's text with its open hunks in place of the lines that they replace, and how the lines of the two relate. */

import type { Place } from "../review/review";
import { crowdedOut } from "./crowding";

/** Lines count from 0, and `end` is excluded. */
export interface Lines {
  start: number;
  end: number;
}

/** Where a place's new lines are in the spliced text. It is empty for a deletion, and for one that is not drawn. */
export interface Span extends Lines {
  place: Place;
  /** The user's lines that they stand in for. */
  old: Lines;
  /** It is left out for now, as a hunk close to it is drawn. */
  isCrowdedOut: boolean;
}

export interface Spliced {
  text: string;
  spans: Span[];
}

/** Of hunks that are too close to be drawn together, that of the highest `rank` is, or else the first. */
export function splice(text: string, places: Place[], rank: (place: Place) => number): Spliced {
  const lines = text.split(/\r\n|\r|\n/);
  const pieces: string[][] = [];
  const spans: Span[] = [];
  let [read, written] = [0, 0];
  const inOrder = places
    .filter(({ shown }) => shown.kind === "lines")
    .sort((one, other) => one.shown.start - other.shown.start || one.shown.end - other.shown.end);
  const out = crowdedOut(lines, inOrder, rank);
  for (const place of inOrder) {
    const [{ shown }, isCrowdedOut] = [place, out.has(place)];
    const isDrawn = !place.folded && !isCrowdedOut;
    // A conflict can reach over lines that the hunk before it has already replaced.
    const from = Math.max(read, shown.start);
    const old = { start: from, end: isDrawn ? Math.max(from, shown.end) : from };
    const [kept, added] = [lines.slice(read, from), isDrawn ? shown.added : []];
    const start = written + kept.length;
    pieces.push(kept, added);
    [read, written] = [old.end, start + added.length];
    spans.push({ place, old, start, end: written, isCrowdedOut });
  }
  return { text: [...pieces, lines.slice(read)].flat().join("\n"), spans };
}

/** The line of the user's file that a line of the spliced text is, or stands in for. */
export function lineInFile(spans: Span[], line: number): number {
  const span = spans.findLast(({ start }) => start <= line);
  if (!span) return line;
  const { old, start, end } = span;
  return line >= end ? old.end + line - end : Math.max(old.start, Math.min(old.start + line - start, old.end - 1));
}

/** Lines that are not there, as after a deletion, are held by the line that follows, or else by the last. */
export function holds({ start, end }: Lines, line: number, lineCount: number): boolean {
  return start === end ? line === Math.min(start, lineCount - 1) : start <= line && line < end;
}
