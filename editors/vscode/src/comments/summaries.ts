/** Puts a lane's summary above the first file of its diff. A thread is the only text that such a tab can be given. */

import * as vscode from "vscode";
import type { Actions } from "../actions/actions";
import { isLanesVersion, type LaneListings, sideAt } from "../documents/laneListings";
import type { Runs } from "../runs/runs";

const SHOWN_LINES = 8;
const SHOWN_CHARACTERS = 700;

function shortened(summary: string): string {
  const start = Array.from(summary.split("\n").slice(0, SHOWN_LINES).join("\n")).slice(0, SHOWN_CHARACTERS).join("");
  return start === summary ? summary : `${start.trimEnd()} …`;
}

export function showSummaries(runs: Runs, listings: LaneListings, actions: Actions, extension: vscode.Uri) {
  const controller = vscode.comments.createCommentController("fanlane.summaries", "Fanlane summaries");
  const drawn = new Map<string, vscode.CommentThread>();

  function draw(): void {
    const wanted = new Set<string>();
    for (const { uri } of vscode.workspace.textDocuments.filter((document) => isLanesVersion(document.uri))) {
      const side = sideAt(uri);
      const lane = side && runs.lane(side.run, side.lane);
      if (!side || !lane?.summary || listings.known(side)?.files[0]?.path !== side.path) continue;
      const key = JSON.stringify([uri.toString(), lane.summary]);
      wanted.add(key);
      if (drawn.has(key)) continue;
      const author = { name: lane.name, iconPath: vscode.Uri.joinPath(extension, "media/comment.svg") };
      // Without a range, a thread stands above the first line. A string is shown as it is, and not as Markdown.
      const thread = controller.createCommentThread(uri, undefined as unknown as vscode.Range, [
        { author, body: shortened(lane.summary), mode: vscode.CommentMode.Preview },
      ]);
      const collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
      drawn.set(key, Object.assign(thread, { label: `Summary of lane ${lane.id}`, canReply: false, collapsibleState }));
    }
    for (const [key, thread] of drawn) {
      if (wanted.has(key)) continue;
      thread.dispose();
      drawn.delete(key);
    }
  }

  return [
    controller,
    runs.onChange(draw),
    listings.onChange(draw),
    vscode.window.onDidChangeVisibleTextEditors(draw),
    actions.command("fanlane.summary.conversation", ({ uri }: vscode.CommentThread) =>
      vscode.commands.executeCommand("fanlane.lane.conversation", sideAt(uri)),
    ),
  ];
}
