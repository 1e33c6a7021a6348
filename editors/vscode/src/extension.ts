/** Wires the parts together. The extension draws what the server sends; it never diffs and never decides. */

import type * as vscode from "vscode";
import { Actions } from "./actions/actions";
import { registerMenus } from "./actions/menus";
import { registerComments } from "./comments/register";
import { Waiting } from "./comments/waiting";
import { Boxes } from "./context/boxes";
import { registerAttaching } from "./context/commands";
import { Proposals } from "./diff/proposals";
import { registerDiffs } from "./diff/register";
import { LaneDiff } from "./documents/laneDiff";
import { Reading } from "./documents/reading";
import { registerConversations } from "./pages/conversationPage";
import { RunPage } from "./pages/runPage";
import { registerStart } from "./pages/startPage";
import { TextPage } from "./pages/textPage";
import type { DiffParams } from "./protocol";
import { registerReview } from "./review/register";
import { Review } from "./review/review";
import { Surfaces } from "./review/surface";
import { Runs } from "./runs/runs";
import { showStatus } from "./runs/status";
import { showRunsTree } from "./runs/tree";
import { Server } from "./server/server";
import { superviseServer } from "./server/setup";
import { Steps } from "./setup/steps";

const server = new Server();

export function activate(context: vscode.ExtensionContext): void {
  const runs = new Runs(server);
  const review = new Review(server);
  const waiting = new Waiting(server);
  const proposals = new Proposals(review);
  const surfaces = new Surfaces(review);
  const reading = new Reading(server, runs, context.workspaceState);
  const boxes = new Boxes(server, reading);
  const textPage = new TextPage(context, boxes);
  const actions = new Actions(server, runs, reading, textPage);
  const steps = new Steps(context, server, runs, actions);
  const laneDiff = new LaneDiff(server, runs, actions, context.workspaceState);
  const runPage = new RunPage(context.extensionUri, server, runs, actions, laneDiff);

  for (const command of ["fanlane.compare", "fanlane.authority"]) {
    actions.showAs(command, (action) => {
      const { run, lane } = action.arguments as DiffParams;
      return run ? runPage.show({ run, lane: lane ?? undefined }, lane ? "Authority" : "Summary") : undefined;
    });
  }

  context.subscriptions.push(
    server.log,
    surfaces,
    ...reading.register(),
    ...laneDiff.register(),
    ...runPage.register(),
    textPage.register((action) => actions.perform(action)),
    ...steps.register(),
    ...registerStart({ context, server, actions, steps, boxes }),
    ...registerConversations({ context, server, runs, actions, boxes, waiting, laneDiff }),
    boxes.register(),
    ...registerAttaching(boxes, runs, actions),
    ...registerMenus(context.extension, server, runs, actions),
    ...showRunsTree(runs),
    ...showStatus(server, runs),
    ...registerDiffs(server, review, surfaces, actions, proposals, context.workspaceState),
    ...registerReview(context, { server, runs, review, surfaces, actions, reading, waiting }),
    ...registerComments(context, {
      server,
      runs,
      review,
      surfaces,
      actions,
      waiting,
      proposals,
      listings: laneDiff.listings,
    }),
    ...superviseServer(server, context),
  );
}

export function deactivate(): Promise<void> {
  return server.stop();
}
