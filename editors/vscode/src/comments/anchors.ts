/** Relates comments to the lines of any tab that shows a file: the user's own, a review's diff, or a lane's diff. */

import * as vscode from "vscode";
import { fileOf, PROPOSAL, type Proposals } from "../diff/proposals";
import { addressOf, TEXT } from "../diff/sides";
import { holds, lineInFile, type Lines } from "../diff/splice";
import { isLanesVersion, type LaneListings, sideAt } from "../documents/laneListings";
import type { CommentParams, HunkInLane } from "../protocol";
import type { Place, Review } from "../review/review";
import { reviewStyle } from "../review/surface";
import type { Runs } from "../runs/runs";
import { isWithin } from "../server/folder";
import type { Kept } from "./waiting";

const QUOTED_LINES = 10;

/** What a new comment is about. */
export interface Subject {
  params: CommentParams;
  /** Its lines in the document. It is written below them. */
  lines: Lines;
  /** The lines that were pointed at, if they are only a part of the hunk. */
  quote: string;
}

interface Drawn extends Lines {
  params: CommentParams;
  /** The ids of the hunks at this place. */
  hunks: string[];
}

const isSame = (uri: string, other: vscode.Uri) => vscode.Uri.parse(uri).toString() === other.toString();

export class Anchors {
  constructor(
    private readonly runs: Runs,
    private readonly review: Review,
    private readonly proposals: Proposals,
    private readonly listings: LaneListings,
  ) {}

  /** Calls the listener when a tab's hunks may be on other lines. */
  onChange(listener: () => void): vscode.Disposable {
    const sources = [this.review, this.proposals, this.listings];
    return vscode.Disposable.from(...sources.map((source) => source.onChange(listener)));
  }

  /** Where the margin offers a comment. Outside a review, the user's own files are left alone. */
  async offered(document: vscode.TextDocument): Promise<vscode.Range[]> {
    const { uri, lineCount } = document;
    const side = sideAt(uri);
    if (side) await this.listings.get(side).catch(() => undefined);
    const isWhole = uri.scheme === PROPOSAL || (uri.scheme === "file" && this.review.state.run !== null);
    const all = isWhole ? [{ start: 0, end: lineCount }] : this.hunksIn(document);
    return all.map(({ start, end }) => new vscode.Range(start, 0, Math.max(start, end - 1), 0));
  }

  /** With `isPointed`, the user chose these very lines, and did not just leave the cursor there. */
  subjectAt(document: vscode.TextDocument, lines: Lines, isPointed: boolean): Subject {
    const { uri, lineCount } = document;
    const hunk = this.hunksIn(document).find((it) =>
      uri.scheme === "file"
        ? holds(it, lines.start, lineCount) && holds(it, lines.end - 1, lineCount)
        : holds(it, lines.start, lineCount) || (lines.start < it.end && it.start < lines.end),
    );
    if (hunk) {
      const isAll = !isPointed || hunk.start === hunk.end || (hunk.start === lines.start && hunk.end === lines.end);
      return { params: hunk.params, lines: isAll ? hunk : lines, quote: isAll ? "" : quoted(document, lines) };
    }
    if (uri.scheme !== "file" && uri.scheme !== PROPOSAL) {
      throw new Error("Comment on lines of your own file, or on a hunk's new lines once its lane has ended.");
    }
    const spans = uri.scheme === PROPOSAL ? this.proposals.spans(document) : [];
    if (!spans) throw new Error("The fanlane server has not caught up with this file. Try again.");
    const [start, last] = [lineInFile(spans, lines.start), lineInFile(spans, lines.end - 1)];
    const file = fileOf(uri);
    return { params: { ...this.listenerOf(file), file: file.toString(), start, end: last + 1 }, lines, quote: "" };
  }

  /** Undefined if the document does not draw that place. */
  subjectOf(document: vscode.TextDocument, place: Place): Subject | undefined {
    const lines = this.hunksIn(document).find(({ hunks }) => hunks.includes(place.shown.id));
    return lines && { params: this.paramsOf(place), lines, quote: "" };
  }

  paramsOf({ file, shown }: Place): CommentParams {
    const { lane } = this.review.state;
    return { run: file.run, lane: lane && shown.lanes.includes(lane) ? lane : undefined, hunk: shown.id };
  }

  /** Undefined if the document has no place for it. */
  linesOf(document: vscode.TextDocument, comment: Kept): Lines | undefined {
    const { uri } = document;
    // A notebook has a suffix in a lane's diff.
    if (!uri.path.startsWith(vscode.Uri.parse(comment.uri).path)) return undefined;
    if (uri.scheme === "file") return isSame(comment.uri, uri) ? comment : undefined;
    const hunk = this.hunksIn(document).find(
      ({ params, hunks }) => params.run === comment.run && hunks.includes(comment.hunk ?? ""),
    );
    if (hunk || uri.scheme !== PROPOSAL || !isSame(comment.uri, fileOf(uri))) return hunk;
    const span = this.proposals.spans(document)?.findLast(({ old }) => old.start < comment.end);
    const end = span ? span.end + Math.max(comment.end - span.old.end, 0) : comment.end;
    return { start: end - 1, end };
  }

  /** False out of sight, and for a moment after typing or a decision. What is drawn should then be left as it is. */
  isSettled(document: vscode.TextDocument): boolean {
    return document.uri.scheme !== PROPOSAL || this.proposals.spans(document) !== undefined;
  }

  private listenerOf(file: vscode.Uri): CommentParams {
    const { run, lane } = this.review.state;
    const known = [this.runs.view(run ?? "") ?? [], this.runs.all()].flat().map((view) => view.run);
    const chosen = known.find(({ project }) => isWithin(project, file)) ?? known[0];
    if (!chosen) throw new Error("A comment is for the lanes of a run. Start one with Fanlane: New Run.");
    return { run: chosen.id, lane: chosen.id === run ? lane : chosen.lanes.length === 1 ? chosen.lanes[0]?.id : null };
  }

  private hunksIn(document: vscode.TextDocument): Drawn[] {
    const { uri, lineCount } = document;
    const ofPlace = (place: Place, { start, end }: Lines): Drawn => {
      return { start, end, params: this.paramsOf(place), hunks: place.alternatives.map(({ id }) => id) };
    };
    if (uri.scheme === PROPOSAL) return (this.proposals.spans(document) ?? []).map((span) => ofPlace(span.place, span));
    if (uri.scheme === "file") {
      const places = reviewStyle() === "inline" ? this.review.places(uri) : [];
      return places.filter(({ shown }) => shown.kind === "lines").map((place) => ofPlace(place, place.shown));
    }
    const [side, address] = [sideAt(uri), uri.scheme === TEXT ? addressOf(uri) : undefined];
    if (address) {
      const place = this.review.showing(address.hunk);
      return place && (address.side !== "old" || !address.isCompared)
        ? [ofPlace(place, { start: 0, end: lineCount })]
        : [];
    }
    if (!side || !isLanesVersion(uri)) return [];
    const ofLane = ({ id, start, end }: HunkInLane): Drawn => {
      return {
        start: start ?? 0,
        end: end ?? lineCount,
        params: { run: side.run, lane: side.lane, hunk: id },
        hunks: [id],
      };
    };
    // Those of a whole file come last, as they hold every line.
    const hunks = this.listings.fileShownBy(document)?.hunks ?? [];
    return hunks.toSorted((one, other) => Number(one.start === null) - Number(other.start === null)).map(ofLane);
  }
}

function quoted(document: vscode.TextDocument, { start, end }: Lines): string {
  const count = Math.min(end - start, QUOTED_LINES);
  const lines = Array.from({ length: count }, (_, index) => `> ${document.lineAt(start + index).text}\n`);
  return lines.join("") + (count < end - start ? "> …\n" : "");
}
