/** All that one lane changed, or all in which two lanes differ, in the multi-file diff editor. */

import * as vscode from "vscode";
import type { Actions } from "../actions/actions";
import { useTwinLanguage } from "../diff/languages";
import { allTabs, close, uriOf } from "../diff/tabs";
import { counted } from "../labels";
import type { ChangedFile, DiffParams, LaneChanges } from "../protocol";
import type { Runs } from "../runs/runs";
import type { Server } from "../server/server";
import { plain } from "../text";
import { decideInLaneDiffs } from "./laneDecisions";
import { type Compared, isLanesVersion, LaneListings, sideAt, sideUri } from "./laneListings";

/** More than fit on a screen. */
const FIRST_FILES = 20;

const filesOf = ({ files, more_files }: LaneChanges) =>
  JSON.stringify([files.map(({ path, change }) => [path, change]), more_files]);

export class LaneDiff {
  readonly listings: LaneListings;
  /** What each tab of several files was opened with, by title: the stable API tells nothing else about such a tab. */
  private readonly opened = new Map<string, { compared: Compared; files: string }>();

  constructor(
    server: Server,
    private readonly runs: Runs,
    private readonly actions: Actions,
  ) {
    this.listings = new LaneListings(server, runs);
    actions.showAs("fanlane.diff", (action) => {
      const { run, lane, against, hunk, since_seen } = action.arguments as DiffParams;
      if (!run || !lane || hunk || since_seen) return undefined;
      return action.input
        ? this.askForOther(run, lane, action.input.options)
        : this.showAll({ run, lane, against: against ?? undefined });
    });
  }

  register(): vscode.Disposable[] {
    let inSight = "";
    return [
      ...this.listings.register(),
      ...decideInLaneDiffs(this.listings, this.actions),
      this.runs.onChange(() => this.refresh(false)),
      vscode.window.tabGroups.onDidChangeTabs(() => {
        const before = inSight;
        inSight = JSON.stringify(vscode.window.tabGroups.all.map(({ activeTab }) => activeTab?.label));
        this.refresh(inSight !== before);
      }),
    ];
  }

  async showFile(run: string, lane: string, file: ChangedFile): Promise<void> {
    const [left, right] = [sideUri({ run, lane }, file, true), sideUri({ run, lane }, file, false)];
    await useTwinLanguage(await vscode.workspace.openTextDocument(right));
    await vscode.commands.executeCommand("vscode.diff", left, right, `${file.path} · ${this.title({ run, lane })}`);
  }

  private async askForOther(run: string, lane: string, others: string[]): Promise<void> {
    const items = others.map((id) => ({
      label: plain(this.name(run, id)),
      description: plain(this.runs.lane(run, id)?.headline ?? ""),
      id,
    }));
    const title = plain(this.runs.view(run)?.title ?? "");
    const options = { title, placeHolder: `Compare lane ${lane} with`, ignoreFocusOut: true };
    const other = items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, options);
    if (other) await this.showAll({ run, lane: other.id, against: lane });
  }

  private async showAll(compared: Compared): Promise<void> {
    const changes = await this.listings.get(compared, true);
    if (changes.files.length || !compared.against) return this.open(compared, changes);
    void vscode.window.showInformationMessage(`Lanes ${compared.against} and ${compared.lane} made the same change.`);
  }

  private async open(compared: Compared, changes: LaneChanges): Promise<void> {
    // A deleted file has an empty right side, to hold its commands.
    const resources = changes.files.map((file) => ({
      file: vscode.Uri.parse(file.uri),
      left: file.change === "added" ? undefined : sideUri(compared, file, true),
      right: sideUri(compared, file, false),
    }));
    const title = this.title(compared);
    const rest = changes.more_files ? `, without ${counted(changes.more_files, "more file")}` : "";
    this.opened.set(title, { compared, files: filesOf(changes) });
    // The editor reads a file's settings once, as it comes into sight.
    const first = resources.slice(0, FIRST_FILES).filter(({ right }) => isLanesVersion(right));
    await Promise.all(first.map(async ({ right }) => useTwinLanguage(await vscode.workspace.openTextDocument(right))));
    await close(allTabs().filter((tab) => isTitled(tab, title)));
    const rows = resources.map(({ file, left, right }) => [file, left, right]);
    await vscode.commands.executeCommand("vscode.changes", title + rest, rows);
  }

  private refresh(again: boolean): void {
    const tabs = vscode.window.tabGroups.all.flatMap(({ activeTab }) => activeTab ?? []);
    const uris = [
      ...tabs.flatMap((tab) => uriOf(tab) ?? []),
      ...vscode.window.visibleTextEditors.map((each) => each.document.uri),
    ];
    for (const [title, tab] of this.opened) {
      if (!tabs.some((each) => isTitled(each, title))) continue;
      // A tab's list of files cannot be changed, so the tab is opened again.
      this.listings.get(tab.compared, again).then(
        (changes) =>
          this.opened.get(title) === tab && filesOf(changes) !== tab.files
            ? this.open(tab.compared, changes)
            : undefined,
        () => undefined,
      );
    }
    // A single file's diff, or a tab from before a reload.
    for (const side of uris.flatMap((uri) => sideAt(uri) ?? [])) void this.listings.get(side);
  }

  private title({ run, lane, against }: Compared): string {
    const lanes = [against ?? [], lane].flat().map((id) => `Lane ${this.name(run, id)}`);
    return `Run ${run}: ${lanes.join(" ↔ ")}`;
  }

  private name(run: string, id: string): string {
    const lane = this.runs.lane(run, id);
    return lane ? `${id} ${lane.name}` : id;
  }
}

/** The editor adds the number of files to a title. */
function isTitled({ label }: vscode.Tab, title: string): boolean {
  return [" (", ", without "].some((next) => label.startsWith(title + next)) || label === title;
}
