/** The workspace's runs, as the server last sent them. */

import * as vscode from "vscode";
import type { Lane, Overview, RunList, RunView } from "../protocol";
import type { Server } from "../server/server";

/** A run, or one of its lanes. */
export interface Subject {
  run: string;
  lane?: string;
}

export const NO_RUN = "There is no run yet. Start one with Fanlane: New Run.";

const NOTHING: Overview = { runs: [], status: "", level: "idle" };

export class Runs {
  overview = NOTHING;
  private readonly views = new Map<string, RunView>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;

  constructor(private readonly server: Server) {
    server.on("fanlane/run", (view) => this.views.set(view.run.id, view));
    server.on("fanlane/overview", (overview) => this.take(overview));
    server.onStatus((status) => {
      if (status !== "running") this.take(NOTHING);
    });
  }

  /** Newest first. */
  all(): RunView[] {
    return this.overview.runs.flatMap((id) => this.views.get(id) ?? []);
  }

  view(run: string): RunView | undefined {
    return this.views.get(run);
  }

  lane(run: string, id: string | undefined): Lane | undefined {
    return this.view(run)?.run.lanes.find((lane) => lane.id === id);
  }

  /** Changes when a diff of the run may have: also as a lane starts or stops, which makes its diff live or not. */
  stamp(run: string): string {
    const { revision, lanes } = this.view(run)?.run ?? {};
    return [revision, ...(lanes ?? []).map(({ state }) => state)].join(" ");
  }

  search(query: string): Promise<RunList> {
    return this.server.call("fanlane.runs", { query });
  }

  /** Has the server send an older run too. */
  async open(run: string): Promise<void> {
    if (!this.views.has(run)) await this.server.call("fanlane.open", { run });
  }

  private take(overview: Overview): void {
    this.overview = overview;
    for (const id of this.views.keys()) if (!overview.runs.includes(id)) this.views.delete(id);
    void vscode.commands.executeCommand("setContext", "fanlane.hasRuns", overview.runs.length > 0);
    this.changed.fire();
  }
}
