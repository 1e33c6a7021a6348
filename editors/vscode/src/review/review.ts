/** The hunks under review as the server last placed them, and which alternative the user is looking at. */

import * as vscode from "vscode";
import type { HunkChanges, InlineHunk, Link, ReviewState } from "../protocol";
import type { Server } from "../server/server";

interface File extends Omit<HunkChanges, "splices" | "is_alone"> {
  hunks: InlineHunk[];
}

/** One spot in a file, with what the lanes propose for it. */
export interface Place {
  /** The same for as long as the place has the same first alternative. */
  key: string;
  file: File;
  uri: vscode.Uri;
  alternatives: InlineHunk[];
  shown: InlineHunk;
  /** Another alternative was accepted here, so these stay out of the way until they are asked for. */
  folded: boolean;
}

const NOTHING: ReviewState = {
  run: null,
  lane: null,
  files: [],
  open: 0,
  summary: "",
  total: 0,
  alternatives: false,
  headline: "",
  about: [],
  mix: null,
  lacks: [],
  unsaved: [],
  notes: [],
  last_steps: [],
};

const MANY_HUNKS = 200;
const MARGIN = 60;

/** The server and the editor escape URIs differently. */
const normal = (uri: string) => vscode.Uri.parse(uri).toString();

export class Review {
  state = NOTHING;
  private readonly hunks = new Map<string, File>();
  private readonly chosen = new Set<string>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;

  constructor(server: Server) {
    server.on("fanlane/hunkChanges", (changes) => this.splice(changes));
    server.on("fanlane/review", (state) => this.take(state));
    server.onStatus((status) => {
      if (status !== "running") this.take(NOTHING);
    });
  }

  files(): vscode.Uri[] {
    return this.state.files.map((uri) => vscode.Uri.parse(uri));
  }

  places(uri: vscode.Uri): Place[] {
    const file = this.hunks.get(uri.toString());
    if (!file) return [];
    const groups = new Map<number, [InlineHunk, ...InlineHunk[]]>();
    for (const hunk of file.hunks) {
      const group = groups.get(hunk.place);
      if (group) group.push(hunk);
      else groups.set(hunk.place, [hunk]);
    }
    return [...groups.values()].map((alternatives) => {
      const chosen = alternatives.find(({ id }) => this.chosen.has(id));
      const shown = chosen ?? alternatives.find((hunk) => !hunk.has_lost);
      const [first] = alternatives;
      return {
        key: first.id,
        file,
        uri,
        alternatives,
        shown: shown ?? first,
        folded: !shown && first.kind === "lines",
      };
    });
  }

  /** The places to draw in a document. Of very many, those near the screen: an editor cannot bear thousands. */
  placesInSight(document: vscode.TextDocument): Place[] {
    const places = this.places(document.uri);
    if (!this.isCrowded(document)) return places;
    const ranges = vscode.window.visibleTextEditors.flatMap((editor) =>
      editor.document === document ? editor.visibleRanges : [],
    );
    return places.filter(({ shown }) =>
      ranges.some(({ start, end }) => shown.end >= start.line - MARGIN && shown.start <= end.line + MARGIN),
    );
  }

  isCrowded(document: vscode.TextDocument): boolean {
    return (this.hunks.get(document.uri.toString())?.hunks.length ?? 0) > MANY_HUNKS;
  }

  placeOf(uri: vscode.Uri, hunk: string): Place | undefined {
    return this.places(uri).find((place) => place.alternatives.some(({ id }) => id === hunk));
  }

  allPlaces(): Place[] {
    return this.files().flatMap((uri) => this.places(uri));
  }

  /** The place of an open hunk, in whichever file. */
  find(hunk: string): Place | undefined {
    const file = [...this.hunks.values()].find(({ hunks }) => hunks.some(({ id }) => id === hunk));
    return file && this.placeOf(vscode.Uri.parse(file.uri), hunk);
  }

  /** An open hunk's place, with that hunk as the one shown. */
  showing(hunk: string): Place | undefined {
    const place = this.find(hunk);
    const shown = place?.alternatives.find(({ id }) => id === hunk);
    return place && shown && (shown === place.shown ? place : { ...place, shown, folded: false });
  }

  /** What a place's hunk needs, and is still to be decided. */
  openLinks({ shown }: Place): Link[] {
    const files = [...this.hunks.values()];
    return shown.links.filter(({ hunk, path }) =>
      files.some((file) => file.path === path && file.hunks.some(({ id }) => id === hunk)),
    );
  }

  /** Makes this hunk the one that its place shows. */
  choose({ alternatives }: Place, hunk: string): void {
    for (const { id } of alternatives) this.chosen.delete(id);
    this.chosen.add(hunk);
    this.changed.fire();
  }

  showNextAlternative(place: Place): void {
    const { alternatives, shown, folded } = place;
    this.choose(
      place,
      (alternatives[(alternatives.indexOf(shown) + (folded ? 0 : 1)) % alternatives.length] ?? shown).id,
    );
  }

  /** False between a keystroke and the server's answer to it. The editor moves what is drawn in the meantime. */
  isCurrent(document: vscode.TextDocument): boolean {
    const file = this.hunks.get(document.uri.toString());
    return !file || (file.version === null ? !document.isDirty : file.version === document.version);
  }

  /** Resolves to whether the hunks caught up with the document before the token was cancelled. */
  caughtUp(document: vscode.TextDocument, token: vscode.CancellationToken): Promise<boolean> {
    if (this.isCurrent(document)) return Promise.resolve(true);
    return new Promise((resolve) => {
      const check = () => {
        if (!this.isCurrent(document) && !token.isCancellationRequested) return;
        waiting.dispose();
        resolve(this.isCurrent(document));
      };
      const waiting = vscode.Disposable.from(this.onChange(check), token.onCancellationRequested(check));
    });
  }

  private splice({ splices, is_alone, ...file }: HunkChanges): void {
    const before = this.hunks.get(normal(file.uri))?.hunks ?? [];
    const hunks = splices.flatMap(({ first, count, lines, places, hunks }) => [
      ...before
        .slice(first, first + count)
        .map((hunk) => ({ ...hunk, start: hunk.start + lines, end: hunk.end + lines, place: hunk.place + places })),
      ...hunks,
    ]);
    this.hunks.set(normal(file.uri), { ...file, hunks });
    if (is_alone) this.changed.fire();
  }

  private take(state: ReviewState): void {
    if (state.run !== this.state.run) this.chosen.clear();
    this.state = state;
    const kept = new Set(state.files.map(normal));
    for (const uri of this.hunks.keys()) if (!kept.has(uri)) this.hunks.delete(uri);
    this.changed.fire();
  }
}
