/** The commands of a review: `fanlane.hunk.*`, `fanlane.file.*` and `fanlane.review.*` in package.json. */

import * as vscode from "vscode";
import { actionOf, type Actions } from "../actions/actions";
import { pickAction } from "../actions/ask";
import { agentOf } from "../labels";
import type { Action, Lane } from "../protocol";
import type { Runs } from "../runs/runs";
import type { Server } from "../server/server";
import { plain } from "../text";
import { pickHunkAction, pickLines, pickNeed } from "./choices";
import { type Deciding, say, type Target } from "./deciding";
import type { Editing } from "./editing";
import type { LastSteps } from "./lastSteps";
import type { Navigation } from "./navigation";
import type { Passed, Pointing } from "./pointing";
import type { Review } from "./review";
import { reviewStyle, type Surfaces } from "./surface";

interface Parts {
  server: Server;
  runs: Runs;
  review: Review;
  surfaces: Surfaces;
  actions: Actions;
  navigation: Navigation;
  pointing: Pointing;
  deciding: Deciding;
  editing: Editing;
  lastSteps: LastSteps;
}

type Act = (target: Target) => unknown;

export function registerHunkCommands(parts: Parts): vscode.Disposable[] {
  const { server, review, surfaces, actions, navigation, pointing, deciding, editing } = parts;

  async function cycle({ place, byKey }: Target): Promise<void> {
    const { run, lane } = review.state;
    if (place.shown.hidden_alternatives)
      await server.call("fanlane.review", { run: run ?? "", lane, alternatives: true });
    const widened = review.showing(place.shown.id);
    if (!widened || (widened.alternatives.length < 2 && !place.folded)) {
      say("no other lane has an alternative to this hunk");
      return;
    }
    review.showNextAlternative({ ...widened, folded: place.folded });
    const now = review.find(place.shown.id);
    if (now && (byKey || reviewStyle() === "diff" || now.shown.kind === "file")) await surfaces.reveal(now);
  }

  async function acceptLines(target: Target): Promise<void> {
    const cursor = surfaces.cursor();
    const selected = cursor?.place?.shown.id === target.place.shown.id ? cursor.selected : undefined;
    const lines = selected ?? (await pickLines(target.place));
    if (lines) await deciding.adjust(target, lines);
  }

  async function more(target: Target): Promise<unknown> {
    const { place } = target;
    const menu = await server.call("fanlane.actions", { ...deciding.named(place), hunk: place.shown.id });
    const choice = await pickHunkAction(review, place, menu.actions);
    return typeof choice === "string" ? acts[choice]?.(target) : choice && deciding.perform(target, choice);
  }

  /** Lines that are folded away are shown first. */
  const unfolded = (act: Act) => (target: Target) => (target.place.folded ? cycle(target) : act(target));
  const decisions: Record<string, Act> = {
    accept: unfolded((target) => deciding.accept(target)),
    acceptWithNeeds: unfolded((target) => deciding.accept(target, { with_needs: true })),
    acceptLines: unfolded(acceptLines),
    // A rival that is not in the file yet may not have been seen, so the two are previewed.
    keepBoth: unfolded((target) => deciding.adjust(target, { both: true }, !target.place.shown.has_lost)),
    reject: (target) => deciding.reject(target),
  };
  const acts: Record<string, Act> = {
    ...decisions,
    cycle,
    more,
    edit: ({ place }) => editing.open(place),
    comment: ({ place }) => vscode.commands.executeCommand("fanlane.comment.onHunk", place),
    reveal: ({ place }) => surfaces.reveal(place),
    diff: ({ place }) => actions.perform(actionOf("fanlane.diff", { run: place.file.run, hunk: place.shown.id })),
    goToNeed: async ({ place }) => navigation.goTo((await pickNeed(review, place)) ?? ""),
  };

  return [
    ...Object.entries(acts).map(([name, act]) =>
      actions.command(`fanlane.hunk.${name}`, (...passed: Passed) => {
        const scratch = name === "accept" && (!passed.length || passed[0] instanceof vscode.Uri) && editing.active();
        if (name in decisions && pointing.isTooSoon(passed)) return undefined;
        return scratch ? surfaces.whileMoving(() => editing.accept(scratch)) : pointing.atPlace(passed, act);
      }),
    ),
    actions.command("fanlane.hunk.next", () => pointing.next()),
    actions.command("fanlane.hunk.previous", () => (review.state.open ? navigation.step(-1) : pointing.next())),
  ];
}

export function registerFileCommands({
  server,
  runs,
  review,
  actions,
  pointing,
  deciding,
}: Parts): vscode.Disposable[] {
  function onFile(name: string, actionFor: (run: string, file: vscode.Uri) => Promise<Action | undefined>) {
    return actions.command(`fanlane.file.${name}`, (...passed: Passed) => {
      if (name !== "take" && !passed.length && pointing.isTooSoon(passed)) return undefined;
      return pointing.atFile(passed, async (file, byKey) => {
        const action = await actionFor(review.state.run ?? "", file);
        const [place] = review.places(file);
        if (action) await (place ? deciding.perform({ place, byKey }, action) : actions.perform(action, byKey));
      });
    });
  }
  const whole = (command: string) => (run: string, file: vscode.Uri) =>
    Promise.resolve(actionOf(command, { run, lane: review.state.lane, files: [file.toString()] }));
  /** Only through one of its open hunks does the server say which lanes change a file. */
  async function take(run: string, file: vscode.Uri): Promise<Action | undefined> {
    const hunk = review.places(file)[0]?.shown.id;
    const offered = hunk ? (await server.call("fanlane.actions", { run, hunk })).actions : [];
    const ways = offered.filter(({ id }) => id === "take-file");
    const lanes = runs.view(run)?.run.lanes.filter(({ files }) => files > 0) ?? [];
    const question = plain(`Take ${vscode.workspace.asRelativePath(file)} from which lane?`);
    return pickAction(ways.length ? ways : lanes.map((lane) => takeFile(run, lane, file)), question);
  }
  return [onFile("accept", whole("fanlane.accept")), onFile("reject", whole("fanlane.reject")), onFile("take", take)];
}

function takeFile(run: string, lane: Lane, file: vscode.Uri): Action {
  const action = actionOf("fanlane.accept", { run, lane: lane.id, files: [file.toString()], instead: true });
  return { ...action, title: `Take this file from lane ${lane.id} (${agentOf(lane)})` };
}

export function registerReviewCommands(parts: Parts): vscode.Disposable[] {
  const { server, review, surfaces, actions, navigation, lastSteps } = parts;

  function underReview(): string {
    if (!review.state.run) throw new Error("Nothing is under review. Start with Fanlane: Review.");
    return review.state.run;
  }

  async function toggleStyle(): Promise<void> {
    const settings = vscode.workspace.getConfiguration("fanlane.review");
    const { current } = surfaces;
    // A user's setting would have no effect under the workspace's.
    const isUsers = settings.inspect("style")?.workspaceValue === undefined;
    await settings.update("style", reviewStyle() === "diff" ? "inline" : "diff", isUsers);
    if (current) await surfaces.reveal(current);
    await surfaces.tidy();
  }

  const commands: Record<string, () => unknown> = {
    stop: () => actions.perform(actionOf("fanlane.review", { stop: true })),
    undo: () =>
      surfaces.whileMoving(async () => {
        await navigation.settledCursor(); // A decision's key waits for this too, and must not be overtaken.
        await actions.perform(actionOf("fanlane.undoDecision", { run: underReview() }), true);
      }),
    finish: () => lastSteps.offer(true),
    commit: () => actions.perform(actionOf("fanlane.commit", { run: underReview() }), true),
    refresh: () => actions.perform(actionOf("fanlane.refresh", { run: underReview() }), true),
    conversation: () =>
      vscode.commands.executeCommand("fanlane.lane.conversation", { run: underReview(), lane: review.state.lane }),
    toggleStyle,
    toggleAlternatives: () => {
      const { lane, alternatives } = review.state;
      return server.call("fanlane.review", { run: underReview(), lane, alternatives: !alternatives });
    },
    lacks: () =>
      actions.choose(
        review.state.lacks.map(({ action }) => action),
        "What you accepted needs these",
      ),
  };
  return Object.entries(commands).map(([name, run]) => actions.command(`fanlane.review.${name}`, run));
}
