/** Sends the user's decisions, and goes on from them. They name hunks by id, so the server places each anew. */

import * as vscode from "vscode";
import { actionOf, type Actions } from "../actions/actions";
import type { Action, Reply } from "../protocol";
import type { LastSteps } from "./lastSteps";
import type { Navigation } from "./navigation";
import type { Place, Review } from "./review";
import { reviewStyle, type Surfaces } from "./surface";

const DECISIONS = new Set(["fanlane.accept", "fanlane.adjust", "fanlane.reject"]);

/** A place, and whether a key or the palette named it, rather than a click. */
export interface Target {
  place: Place;
  byKey: boolean;
}

interface UnderWay extends Target {
  before: Place[];
  /** The file that the user was in. */
  file: string | undefined;
}

export class Deciding {
  private readonly underWay = new Set<UnderWay>();
  /** The hunk that the review jumped to because another needs it, and the decision after which it goes on. */
  private detour: { to: string; from: UnderWay } | undefined;

  constructor(
    private readonly review: Review,
    private readonly surfaces: Surfaces,
    private readonly navigation: Navigation,
    private readonly actions: Actions,
    private readonly lastSteps: LastSteps,
  ) {}

  /** The arguments that name a place's hunk as the lane in view has it, since its needs are each lane's own. */
  named({ file, shown }: Place): { run: string; lane?: string } {
    const { lane } = this.review.state;
    return { run: file.run, lane: lane && shown.lanes.includes(lane) ? lane : undefined };
  }

  accept(target: Target, more: { with_needs?: boolean } = {}): Promise<void> {
    const { place } = target;
    return this.perform(target, actionOf("fanlane.accept", { ...this.named(place), hunks: [place.shown.id], ...more }));
  }

  reject(target: Target): Promise<void> {
    const { file, folded, alternatives, shown } = target.place;
    const hunks = (folded ? alternatives : [shown]).map(({ id }) => id);
    return this.perform(target, actionOf("fanlane.reject", { run: file.run, hunks }));
  }

  adjust(target: Target, how: object, confirm = false): Promise<void> {
    const { file, shown } = target.place;
    return this.perform(target, { ...actionOf("fanlane.adjust", { run: file.run, hunk: shown.id, ...how }), confirm });
  }

  async perform(target: Target, action: Action): Promise<void> {
    const decision = { ...target, before: this.review.allPlaces(), file: this.fileInView() };
    this.underWay.add(decision);
    try {
      await this.actions.perform(action, target.byKey);
    } finally {
      this.underWay.delete(decision);
    }
  }

  /** Every reply comes by here, also that of a quick fix or of a notification's button. */
  async goOn({ command, arguments: given }: Action, { go_to }: Reply): Promise<void> {
    const hasGone = go_to !== null && (await this.navigation.goTo(go_to));
    if (command === "fanlane.review" && !given.stop && !hasGone) await this.navigation.goToStart();
    if (!DECISIONS.has(command)) return;
    const decision = [...this.underWay].find(({ place }) => this.isDecided(place));
    if (decision) this.underWay.delete(decision);
    const detour = this.detour?.to === decision?.place.shown.id ? this.detour : undefined;
    const from = detour?.from ?? decision;
    const goesOn = !hasGone && decision && from && this.leadsOn(decision);
    const needed =
      detour && this.review.state.lacks.map(({ hunk }) => this.review.find(hunk)).find((it) => it && !it.folded);
    const next = goesOn && (needed ?? this.navigation.following(from.before, from.place));
    const to = hasGone ? go_to : needed?.shown.id;
    this.detour = to && from ? { to, from } : undefined;
    if (next) await this.surfaces.reveal(next);
    await this.surfaces.tidy();
    const isAtEnd = goesOn ? !next : this.review.allPlaces().every(({ folded }) => folded);
    if (isAtEnd && given.run === this.review.state.run) this.lastSteps.offer(decision?.byKey ?? false);
  }

  private isDecided({ uri, shown }: Place): boolean {
    return this.review.placeOf(uri, shown.id)?.folded ?? true;
  }

  /** A click leaves the view where it is, unless its tab has nothing left to show. */
  private leadsOn({ place, byKey, file }: UnderWay): boolean {
    const now = this.fileInView();
    if (now !== undefined && file !== undefined && now !== file) return false;
    if (byKey) return true;
    const isSpent = place.shown.kind === "file" || (reviewStyle() === "diff" && !this.review.places(place.uri).length);
    return isSpent && file === place.uri.toString();
  }

  private fileInView(): string | undefined {
    return this.surfaces.cursor()?.file.toString();
  }
}

export function say(text: string): void {
  vscode.window.setStatusBarMessage(`Fanlane: ${text}`, 4000);
}
