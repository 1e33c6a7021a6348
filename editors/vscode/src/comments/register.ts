/** Comments for lanes: written in place, kept by the server, and sent with a follow-up. */

import * as vscode from "vscode";
import type { Actions } from "../actions/actions";
import type { Proposals } from "../diff/proposals";
import type { LaneListings } from "../documents/laneListings";
import type { Place, Review } from "../review/review";
import type { Surfaces } from "../review/surface";
import type { Runs } from "../runs/runs";
import type { Server } from "../server/server";
import { Anchors } from "./anchors";
import { registerSending } from "./sending";
import { showSummaries } from "./summaries";
import { CommentThreads } from "./threads";
import type { Waiting } from "./waiting";
import { Writing } from "./writing";

interface Given {
  server: Server;
  runs: Runs;
  review: Review;
  surfaces: Surfaces;
  actions: Actions;
  waiting: Waiting;
  proposals: Proposals;
  listings: LaneListings;
}

export function registerComments({ extensionUri }: vscode.ExtensionContext, given: Given): vscode.Disposable[] {
  const { server, runs, review, surfaces, actions, waiting, proposals, listings } = given;
  const anchors = new Anchors(runs, review, proposals, listings);
  const threads = new CommentThreads(waiting, anchors, extensionUri);
  const writing = new Writing(server, surfaces, anchors, threads);
  let hadSeveral = false;
  const countLanes = () => {
    const hasSeveral = ((runs.view(review.state.run ?? "") ?? runs.all()[0])?.run.lanes.length ?? 0) > 1;
    if (hasSeveral !== hadSeveral)
      void vscode.commands.executeCommand("setContext", "fanlane.severalLanes", hasSeveral);
    hadSeveral = hasSeveral;
  };
  return [
    ...threads.register(),
    ...writing.register(actions),
    ...registerSending({ ...given, writing }),
    ...showSummaries(runs, listings, actions, extensionUri),
    actions.command("fanlane.comment.onHunk", (place: Place) => writing.onHunk(place)),
    runs.onChange(countLanes),
    review.onChange(countLanes),
  ];
}
