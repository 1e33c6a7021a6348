/** All that one lane changed, in the multi-file diff editor. It follows the lane's later work. */

import * as vscode from "vscode";
import { messageOf } from "../actions/actions";
import { agentOf, counted } from "../labels";
import type { ChangedFile, ContentParams, LaneDetail } from "../protocol";
import type { Runs } from "../runs/runs";
import type { Server } from "../server/server";

const SCHEME = "fanlane-lane";

/** What a tab of several files was opened with. */
interface Listing {
  run: string;
  lane: string;
  revision: number;
  files: string;
}

const filesOf = ({ files, more_files }: LaneDetail) => JSON.stringify([files, more_files]);

export class LaneDiff {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  /** By URI, the run's revision when that side was fetched. */
  private readonly fetched = new Map<string, number>();
  /** By title: the stable API tells nothing else about such a tab. */
  private readonly listings = new Map<string, Listing>();

  constructor(
    private readonly server: Server,
    private readonly runs: Runs,
  ) {}

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        onDidChange: this.changed.event,
        provideTextDocumentContent: (uri) => {
          const params = JSON.parse(uri.query) as ContentParams;
          this.fetched.set(uri.toString(), this.revision(params.run));
          // On a failure the editor would keep the earlier text, though the lane may have taken that change back.
          return this.server.call("fanlane.content", params).then(({ text }) => text, messageOf);
        },
      }),
      this.runs.onChange(() => this.refresh()),
      vscode.window.tabGroups.onDidChangeTabs(() => this.refresh()),
    ];
  }

  async showAll(run: string, lane: string): Promise<void> {
    const revision = this.revision(run);
    await this.open(run, lane, revision, await this.server.call("fanlane.inspect", { run, lane }));
  }

  async showFile(run: string, lane: string, file: ChangedFile): Promise<void> {
    const sides = [true, false].map((base) => side(run, lane, file, base));
    await vscode.commands.executeCommand("vscode.diff", ...sides, `${file.path} · ${this.title(run, lane)}`);
  }

  private async open(run: string, lane: string, revision: number, detail: LaneDetail): Promise<void> {
    const resources = detail.files.map((file) => [
      vscode.Uri.parse(file.uri),
      file.change === "added" ? undefined : side(run, lane, file, true),
      file.change === "deleted" ? undefined : side(run, lane, file, false),
    ]);
    const title = this.title(run, lane);
    const earlier = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.filter((tab) => isTitled(tab, title)));
    const rest = detail.more_files ? `, without ${counted(detail.more_files, "more file")}` : "";
    this.listings.set(title, { run, lane, revision, files: filesOf(detail) });
    await vscode.window.tabGroups.close(earlier);
    await vscode.commands.executeCommand("vscode.changes", title + rest, resources);
  }

  private refresh(): void {
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme !== SCHEME) continue;
      const revision = this.revision((JSON.parse(uri.query) as ContentParams).run);
      if (revision <= (this.fetched.get(uri.toString()) ?? revision)) continue;
      this.fetched.set(uri.toString(), revision);
      this.changed.fire(uri);
    }
    for (const [title, listing] of this.listings) {
      const isInSight = vscode.window.tabGroups.all.some(({ activeTab }) => activeTab && isTitled(activeTab, title));
      if (isInSight && listing.revision < this.revision(listing.run)) void this.relist(listing);
    }
  }

  /** A tab's list of files cannot be changed, so the tab is opened again. */
  private async relist(listing: Listing): Promise<void> {
    const { run, lane } = listing;
    const revision = (listing.revision = this.revision(run));
    // A lane that cannot be inspected is gone, and each of its files says so.
    const detail = await this.server.call("fanlane.inspect", { run, lane }).catch(() => undefined);
    if (detail && revision === listing.revision && filesOf(detail) !== listing.files) {
      await this.open(run, lane, revision, detail);
    }
  }

  private revision(run: string | undefined): number {
    return this.runs.view(run ?? "")?.run.revision ?? 0;
  }

  private title(run: string, id: string): string {
    const lane = this.runs.lane(run, id);
    return `Run ${run}: Lane ${id} ${lane ? agentOf(lane) : ""}`;
  }
}

/** The editor adds the number of files to a title. */
function isTitled({ label }: vscode.Tab, title: string): boolean {
  return label.startsWith(title);
}

/** Both sides have the real file's path, or the editor would call the change a rename. */
function side(run: string, lane: string, { uri, path }: ChangedFile, base: boolean): vscode.Uri {
  const params: ContentParams = { run, lane, path, base, for_display: true };
  return vscode.Uri.parse(uri).with({ scheme: SCHEME, query: JSON.stringify(params) });
}
