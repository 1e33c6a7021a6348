/** The ways of showing hunks, behind one interface. Commands, keys, the status bar and the list know only this. */

import * as vscode from "vscode";
import type { Place, Review } from "./review";

export type Style = "diff" | "inline";

export function reviewStyle(): Style {
  return vscode.workspace.getConfiguration("fanlane.review").get("style") === "inline" ? "inline" : "diff";
}

export function onReviewStyle(listener: () => void): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration((change) => {
    if (change.affectsConfiguration("fanlane.review.style")) listener();
  });
}

/** What the active tab's cursor means. */
export interface Cursor {
  /** The user's own file, which need not exist. */
  file: vscode.Uri;
  /** The line of that file which the cursor is on or stands for. */
  line: number;
  /** The place at the cursor, with the alternative that this tab draws as `shown`. */
  place?: Place;
  /** Whether that alternative's change is drawn, and some of it is on the screen. If not, keys only reveal it. */
  isInSight: boolean;
  /** Which of its new or old lines are selected, from 0. Left out if nothing is selected. */
  selected?: { added?: number[]; removed?: number[] };
}

export interface Surface {
  /** Whether it is the one to show this place, in today's `reviewStyle()`. */
  takes(place: Place): boolean;
  /** Resolves once `place.shown` is drawn and the cursor is on it. */
  reveal(place: Place): Promise<void>;
  /** Undefined unless the active tab is its own. It is asked often, so it only reads. */
  cursor(): Cursor | undefined;
  /** Resolves to whether its active tab came to agree with the server, as after typing, before `token` gave up. */
  caughtUp?(token: vscode.CancellationToken): Promise<boolean>;
  /** Closes its tabs that have nothing left to show. Called after a decision, once the next place is revealed. */
  tidy?(): Promise<void>;
}

/** A hunk that has just been brought up counts as seen after this, which is longer than a key's double press. */
const GLANCE_MS = 300;

export class Surfaces implements vscode.Disposable {
  /** The place at the cursor. It stays while the user looks at a tab that has none. */
  current: Place | undefined;
  private readonly surfaces: Surface[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  /** `current` is another place or alternative, or `isSteady` has changed. */
  readonly onCurrent = this.changed.event;
  private readonly watching: vscode.Disposable;
  private moving = 0;
  private glance: NodeJS.Timeout | undefined;

  constructor(private readonly review: Review) {
    const follow = () => this.follow();
    this.watching = vscode.Disposable.from(
      // Another hunk can come under a cursor that has not moved, as when a lane works on.
      review.onChange(() => this.follow() && this.startGlance()),
      vscode.window.onDidChangeActiveTextEditor(follow),
      vscode.window.onDidChangeTextEditorSelection(follow),
      vscode.window.tabGroups.onDidChangeTabs(follow),
    );
  }

  /** They are asked in the order in which they were added. */
  add(...surfaces: Surface[]): void {
    this.surfaces.push(...surfaces);
  }

  cursor(): Cursor | undefined {
    return this.active()?.cursor();
  }

  async caughtUp(token: vscode.CancellationToken): Promise<boolean> {
    return (await this.active()?.caughtUp?.(token)) ?? true;
  }

  reveal(place: Place): Promise<void> {
    return this.whileMoving(async () => this.surfaces.find((surface) => surface.takes(place))?.reveal(place));
  }

  /** Does work that may bring up another hunk. */
  async whileMoving(work: () => Promise<unknown>): Promise<void> {
    this.moving++;
    this.changed.fire();
    try {
      await work();
    } finally {
      this.moving--;
      this.startGlance();
      this.follow();
    }
  }

  /** False while a hunk is being brought up, and for a moment after. */
  isSteady(): boolean {
    return !this.moving && !this.glance;
  }

  async tidy(): Promise<void> {
    for (const surface of this.surfaces) await surface.tidy?.();
  }

  /** Asks again where the cursor is, and returns whether it has come to another hunk. */
  follow(): boolean {
    const before = this.current;
    const kept = before && this.review.placeOf(before.uri, before.shown.id);
    this.current = this.cursor()?.place ?? kept;
    if (this.current?.shown.id === before?.shown.id) return false;
    this.changed.fire();
    return this.current !== undefined;
  }

  startGlance(): void {
    clearTimeout(this.glance);
    this.glance = setTimeout(() => {
      this.glance = undefined;
      this.changed.fire();
    }, GLANCE_MS);
    this.changed.fire();
  }

  dispose(): void {
    clearTimeout(this.glance);
    this.watching.dispose();
  }

  private active(): Surface | undefined {
    return this.surfaces.find((surface) => surface.cursor());
  }
}
