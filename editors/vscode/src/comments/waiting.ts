/** The comments that wait to be sent, as the server last placed them. */

import * as vscode from "vscode";
import type { Action, Comment, Comments } from "../protocol";
import type { Server } from "../server/server";

export interface Kept extends Comment {
  run: string;
}

export function addresseeOf(lane: string | null | undefined): string {
  return lane && lane !== "all" ? `lane ${lane}` : "every lane";
}

export class Waiting {
  private readonly byRun = new Map<string, Comments>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;

  constructor(server: Server) {
    server.on("fanlane/comments", (pushed) => {
      if (pushed.comments.length) this.byRun.set(pushed.run, pushed);
      else this.byRun.delete(pushed.run);
      this.changed.fire();
    });
    server.onStatus((status) => {
      if (status === "running") return;
      this.byRun.clear();
      this.changed.fire();
    });
  }

  all(): Kept[] {
    return [...this.byRun.values()].flatMap(({ run, comments }) => comments.map((comment) => ({ ...comment, run })));
  }

  /** The actions that send a run's comments: to all of its lanes, and to each. */
  waysOf(run: string | null): Action[] {
    return this.byRun.get(run ?? "")?.actions ?? [];
  }
}
