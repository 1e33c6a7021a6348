/** Wires the parts of a review together. Other ways of showing hunks are added to `surfaces` before this. */

import type * as vscode from "vscode";
import type { Actions } from "../actions/actions";
import type { Waiting } from "../comments/waiting";
import type { Reading } from "../documents/reading";
import type { Runs } from "../runs/runs";
import type { Server } from "../server/server";
import { registerFileCommands, registerHunkCommands, registerReviewCommands } from "./commands";
import { Deciding } from "./deciding";
import { Editing } from "./editing";
import { InFile } from "./inFile";
import { LastSteps } from "./lastSteps";
import { showLenses } from "./lenses";
import { showMarks } from "./marks";
import { Navigation } from "./navigation";
import { Pointing } from "./pointing";
import type { Review } from "./review";
import { saveAccepted } from "./saving";
import { showReviewStatus } from "./status";
import type { Surfaces } from "./surface";
import { Threads } from "./threads";
import { showReviewTree } from "./tree";

interface Given {
  server: Server;
  runs: Runs;
  review: Review;
  surfaces: Surfaces;
  actions: Actions;
  reading: Reading;
  waiting: Waiting;
}

export function registerReview(context: vscode.ExtensionContext, given: Given): vscode.Disposable[] {
  const { server, runs, review, surfaces, actions, reading, waiting } = given;
  surfaces.add(new InFile(review));
  const threads = new Threads(review, surfaces, runs, context.extensionUri);
  const navigation = new Navigation(review, surfaces);
  const lastSteps = new LastSteps(review, waiting, actions);
  const pointing = new Pointing(review, surfaces, navigation, threads, lastSteps);
  const deciding = new Deciding(review, surfaces, navigation, actions, lastSteps);
  const editing = new Editing(server, review, deciding, context.workspaceState);
  const parts = { ...given, navigation, pointing, deciding, editing, lastSteps };
  // A scratch editor closes before the review goes on, or the next hunk would open in its column.
  const scratch = editing.register(actions);
  actions.afterEach((action, reply) => deciding.goOn(action, reply));
  actions.before("fanlane.commit", (action) => saveAccepted(server, runs, review, String(action.arguments.run)));
  return [
    ...scratch,
    ...threads.register(),
    ...showMarks(review, surfaces),
    ...showLenses(review),
    ...showReviewTree(review, surfaces, actions, reading),
    ...showReviewStatus(review, surfaces),
    ...registerHunkCommands(parts),
    ...registerFileCommands(parts),
    ...registerReviewCommands(parts),
  ];
}
