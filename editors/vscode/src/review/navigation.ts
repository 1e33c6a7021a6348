/** Moves between hunks, across files. */

import * as vscode from "vscode";
import type { Place, Review } from "./review";
import type { Cursor, Surfaces } from "./surface";

const CATCH_UP_MS = 15_000;

export class Navigation {
  private steps = Promise.resolve();

  constructor(
    private readonly review: Review,
    private readonly surfaces: Surfaces,
  ) {}

  /** The cursor, once the hunks' lines agree with what was just typed. */
  async settledCursor(): Promise<Cursor | undefined> {
    const patience = new vscode.CancellationTokenSource();
    const timer = setTimeout(() => patience.cancel(), CATCH_UP_MS);
    const current = await this.surfaces.caughtUp(patience.token);
    clearTimeout(timer);
    if (!current) throw new Error("The fanlane server has not caught up with your typing. Try again.");
    return this.surfaces.cursor();
  }

  /** Goes to the next or the previous place, and round at the ends. Quick presses each count. */
  step(direction: 1 | -1): Promise<void> {
    const earlier = this.steps;
    const step = this.surfaces.whileMoving(async () => {
      await earlier;
      const cursor = await this.settledCursor();
      const places = this.review.allPlaces();
      const position = this.positionOf(cursor, places);
      const index = direction === 1 ? Math.floor(position) + 1 : Math.ceil(position) - 1;
      const place = places.at(index % places.length);
      if (place) await this.surfaces.reveal(place);
    });
    this.steps = step.catch(() => undefined);
    return step;
  }

  /** Returns whether that hunk is open. */
  async goTo(hunk: string): Promise<boolean> {
    const place = this.review.find(hunk);
    if (place && (place.folded || place.shown.id !== hunk)) this.review.choose(place, hunk);
    const chosen = this.review.find(hunk);
    if (chosen) await this.surfaces.reveal(chosen);
    return chosen !== undefined;
  }

  /** To the file that the user is in if it has hunks, and else to where lines change. */
  async goToStart(): Promise<void> {
    const file = this.surfaces.cursor()?.file;
    const places = [...(file ? this.review.places(file) : []), ...this.review.allPlaces()];
    const first = places.find(({ shown, folded }) => shown.kind === "lines" && !folded) ?? places[0];
    if (first) await this.surfaces.reveal(first);
  }

  /**
   * What is left to decide at `from` or after it, going round. `before` are the places as they were then. From the
   * lane in view it never leads to another lane's place, or a run of accepts would mix them unawares.
   */
  following(before: Place[], from: Place): Place | undefined {
    const { lane } = this.review.state;
    const isOwn = ({ alternatives }: Place) => !lane || alternatives.some(({ lanes }) => lanes.includes(lane));
    const idsOf = (places: Place[]) => places.flatMap(({ alternatives }) => alternatives.map(({ id }) => id));
    const firstOf = (ids: string[], places: Place[]) => {
      const byHunk = new Map(places.flatMap((place) => idsOf([place]).map((id) => [id, place])));
      return byHunk.get(ids.find((id) => byHunk.has(id)) ?? "");
    };
    const open = this.review.allPlaces().filter(({ folded }) => !folded);
    const wanted = isOwn(from) || open.some(isOwn) ? open.filter(isOwn) : open;
    const later = before.slice(before.findIndex(({ key }) => key === from.key) + 1);
    return firstOf(idsOf([from]), open) ?? firstOf(idsOf(later), wanted) ?? wanted[0];
  }

  /** The cursor's index in `places`. It is halfway between two when the cursor is on neither. */
  private positionOf(cursor: Cursor | undefined, places: Place[]): number {
    const indexOf = (place?: Place) => places.findIndex(({ key }) => key === place?.key);
    if (indexOf(cursor?.place) >= 0) return indexOf(cursor?.place);
    const inFile = cursor ? this.review.places(cursor.file) : [];
    const last = inFile.findLast(({ shown }) => shown.kind === "lines" && cursor && shown.start < cursor.line);
    if (last) return indexOf(last) + 0.5;
    // From a tab with no hunks, the way on leads back to where the user was.
    return Math.max(indexOf(inFile[0] ?? this.surfaces.current), 0) - 0.5;
  }
}
