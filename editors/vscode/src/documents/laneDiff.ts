/** All that one lane changed, in the multi-file diff editor. */

import * as vscode from "vscode";
import { agentOf, counted } from "../labels";
import type { ChangedFile, ContentParams } from "../protocol";
import type { Runs } from "../runs/runs";
import type { Server } from "../server/server";

const SCHEME = "fanlane-lane";

export class LaneDiff {
  constructor(
    private readonly server: Server,
    private readonly runs: Runs,
  ) {}

  register(): vscode.Disposable {
    return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: async (uri) =>
        (await this.server.call("fanlane.content", JSON.parse(uri.query) as ContentParams)).text,
    });
  }

  async showAll(run: string, lane: string): Promise<void> {
    const { files, more_files } = await this.server.call("fanlane.inspect", { run, lane });
    const resources = files.map((file) => [
      vscode.Uri.parse(file.uri),
      file.change === "added" ? undefined : this.side(run, lane, file, true),
      file.change === "deleted" ? undefined : this.side(run, lane, file, false),
    ]);
    const rest = more_files ? `, without ${counted(more_files, "more file")}` : "";
    await vscode.commands.executeCommand("vscode.changes", this.title(run, lane) + rest, resources);
  }

  async showFile(run: string, lane: string, file: ChangedFile): Promise<void> {
    const sides = [true, false].map((base) => this.side(run, lane, file, base));
    await vscode.commands.executeCommand("vscode.diff", ...sides, `${file.path} · ${this.title(run, lane)}`);
  }

  private title(run: string, id: string): string {
    const lane = this.runs.lane(run, id);
    return lane ? `Lane ${id} ${agentOf(lane)}` : `Lane ${id}`;
  }

  /** Both sides have the real file's path, or the editor would call the change a rename. */
  private side(run: string, id: string, { uri, path }: ChangedFile, base: boolean): vscode.Uri {
    const lane = this.runs.lane(run, id);
    const params: ContentParams = { run, lane: id, path, base };
    // The editor keeps documents by URI, so the URI must change when the lane's work does.
    const fragment = lane ? `${lane.turn}-${lane.seconds}` : "";
    return vscode.Uri.parse(uri).with({ scheme: SCHEME, query: JSON.stringify(params), fragment });
  }
}
