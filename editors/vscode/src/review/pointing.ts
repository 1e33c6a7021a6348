/** Which hunk or file a command is for. A key is only ever for one that the user has had the time to see. */

import * as vscode from "vscode";
import { pointedAt } from "../actions/actions";
import { say, type Target } from "./deciding";
import type { LastSteps } from "./lastSteps";
import type { Navigation } from "./navigation";
import type { Place, Review } from "./review";
import type { Surfaces } from "./surface";
import type { Threads } from "./threads";

/** A lens passes a place, a box itself, and a row of the list its id. Keys and the palette pass nothing. */
export type Passed = (Place | vscode.CommentThread | vscode.Uri | string | undefined)[];

export class Pointing {
  constructor(
    private readonly review: Review,
    private readonly surfaces: Surfaces,
    private readonly navigation: Navigation,
    private readonly threads: Threads,
    private readonly lastSteps: LastSteps,
  ) {}

  /** Where the cursor is on no hunk that can be seen, it shows one instead, and the user presses again. */
  async atPlace(passed: Passed, act: (target: Target) => unknown): Promise<unknown> {
    // A button in an editor's title passes that editor's URI, and means the cursor.
    const pointed =
      passed[0] instanceof vscode.Uri ? undefined : pointedAt(passed.slice(0, 1).map((it) => this.placeOf(it)));
    if (pointed) return act({ place: pointed, byKey: false });
    const line = vscode.window.activeTextEditor?.selection.active.line;
    const editor = vscode.window.activeTextEditor;
    return this.surfaces.whileMoving(async () => {
      const cursor = await this.navigation.settledCursor();
      if (editor !== vscode.window.activeTextEditor || editor?.selection.active.line !== line) {
        throw new Error("The cursor moved before the server had caught up, so nothing was done. Press the key again.");
      }
      if (!cursor?.place) return this.next();
      return cursor.isInSight ? act({ place: cursor.place, byKey: true }) : this.surfaces.reveal(cursor.place);
    });
  }

  atFile(passed: Passed, act: (file: vscode.Uri, byKey: boolean) => Promise<void>): Promise<void> {
    const given = pointedAt(passed.slice(0, 1));
    const named = typeof given === "string" ? (this.review.find(given)?.uri ?? vscode.Uri.parse(given)) : given;
    const isOwn = named instanceof vscode.Uri && named.scheme === "file";
    const file = isOwn ? named : this.surfaces.cursor()?.file;
    if (!file || !this.review.state.run) throw new Error("Open a file that is under review first.");
    return given ? act(file, false) : this.surfaces.whileMoving(() => act(file, true));
  }

  /** A key that is held down, or pressed twice, would otherwise decide the next hunk as it comes up. */
  isTooSoon(passed: Passed): boolean {
    if ((passed.length > 0 && !(passed[0] instanceof vscode.Uri)) || this.surfaces.isSteady()) return false;
    this.surfaces.startGlance();
    say("that key came before the hunk was up, so it decided nothing");
    return true;
  }

  async next(): Promise<void> {
    if (this.review.state.open) await this.navigation.step(1);
    else this.lastSteps.offer(true);
  }

  private placeOf(given: Passed[number]): Place | undefined {
    if (typeof given === "string") return this.review.showing(given);
    return given && "shown" in given ? given : this.threads.placeOf(given);
  }
}
