/** All that one lane changed, or all in which two lanes differ, in the multi-file diff editor. */

import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Actions } from "../actions/actions";
import { hasTwinLanguage, useTwinLanguage } from "../diff/languages";
import { activeTab, allTabs, close, openTextDiff, uriOf } from "../diff/tabs";
import { counted } from "../labels";
import type { ChangedFile, DiffParams, LaneChanges } from "../protocol";
import type { Runs } from "../runs/runs";
import type { Server } from "../server/server";
import { plain } from "../text";
import { decideInLaneDiffs } from "./laneDecisions";
import { type Compared, isLanesVersion, keyOf, LaneListings, sideAt, sideUri } from "./laneListings";
import { type InSight, showLiveStatus } from "./laneLive";

/** More than fit on a screen. */
const FIRST_FILES = 20;
const KEPT = "laneDiffs";

/** What a tab of several files was opened with. */
interface Opened {
  compared: Compared;
  /** Undefined if it has to be opened again whatever its files are. */
  files?: string;
}

/** All that is fixed when a tab opens. */
const filesOf = ({ files, more_files, live }: LaneChanges) =>
  JSON.stringify([files.map(({ path, change }) => [path, change]), more_files, live]);

export class LaneDiff {
  readonly listings: LaneListings;
  /** By title: the stable API tells nothing else about a tab of several files. */
  private readonly opened: Map<string, Opened>;
  private opening = Promise.resolve();

  constructor(
    server: Server,
    private readonly runs: Runs,
    private readonly actions: Actions,
    private readonly state: vscode.Memento,
  ) {
    this.opened = new Map(state.get<[string, Opened][]>(KEPT, []));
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
      ...showLiveStatus(this.listings, () => this.inSight()),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.refresh(false)),
      vscode.window.onDidChangeVisibleTextEditors((editors) => this.renewIfEarly(editors)),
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
    await openTextDiff(left, right, `${file.path} · ${this.title({ run, lane })}`);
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

  /** One at a time, so that each finds the tab of the last. */
  private open(compared: Compared, changes: LaneChanges, isWanted = () => true): Promise<void> {
    const done = this.opening.then(() => this.replaceTab(compared, changes, isWanted));
    this.opening = done.catch(() => undefined);
    return done;
  }

  private async replaceTab(compared: Compared, changes: LaneChanges, isWanted: () => boolean): Promise<void> {
    // A deleted file has an empty right side, to hold its commands.
    const resources = changes.files.map((file) => ({
      file: vscode.Uri.parse(file.uri),
      left: file.change === "added" ? undefined : sideUri(compared, file, true),
      right: sideUri(compared, file, false),
    }));
    const title = this.title(compared);
    const rest = changes.more_files ? `, without ${counted(changes.more_files, "more file")}` : "";
    // The editor reads a file's settings once, as it comes into sight.
    const first = resources.slice(0, FIRST_FILES).filter(({ right }) => isLanesVersion(right));
    await Promise.all(first.map(async ({ right }) => useTwinLanguage(await vscode.workspace.openTextDocument(right))));
    if (!isWanted()) return;
    const tabs = allTabs();
    for (const each of this.opened.keys()) if (!tabs.some((tab) => isTitled(tab, each))) this.opened.delete(each);
    this.opened.set(title, { compared, files: filesOf(changes) });
    void this.state.update(KEPT, [...this.opened]);
    const rows = resources.map(({ file, left, right }) => [file, left, right]);
    await vscode.commands.executeCommand("vscode.changes", title + (changes.live ? ", live" : "") + rest, rows);
    // The command does not wait for its tab, and a group closes with its last one.
    for (let tries = 0; tries < 250 && allTabs().every((tab) => tabs.includes(tab)); tries++) await sleep(20);
    await close(tabs.filter((tab) => isTitled(tab, title)));
  }

  private inSight(): (InSight & { title?: string })[] {
    const tabs = vscode.window.tabGroups.all.flatMap(({ activeTab }) => activeTab ?? []);
    const whole = [...this.opened]
      .filter(([title]) => tabs.some((tab) => isTitled(tab, title)))
      .map(([title, { compared, files }]) => {
        const known = this.listings.known(compared);
        return { compared, title, isBehind: !isTitled(activeTab(), title) && !!known && filesOf(known) !== files };
      });
    const uris = [
      ...tabs.flatMap((tab) => uriOf(tab) ?? []),
      ...vscode.window.visibleTextEditors.map((each) => each.document.uri),
    ];
    return [...whole, ...uris.flatMap((uri) => sideAt(uri) ?? []).map((compared) => ({ compared, isBehind: false }))];
  }

  private refresh(again: boolean): void {
    for (const { compared, title } of this.inSight()) {
      const listed = this.listings.get(compared, again && title !== undefined);
      if (title !== undefined) listed.then(() => this.renew(compared, title)).catch(() => undefined);
    }
  }

  /** A tab's files and title cannot be changed, so it is opened again. That takes the focus, so it waits to be active. */
  private async renew(compared: Compared, title: string): Promise<void> {
    const changes = this.listings.known(compared);
    if (!changes) return;
    const isWanted = () => isTitled(activeTab(), title) && this.opened.get(title)?.files !== filesOf(changes);
    if (isWanted()) await this.open(compared, changes, isWanted);
  }

  /** After a reload, a file can be drawn before it has its twin language, and would stay without lenses. */
  private renewIfEarly(editors: readonly vscode.TextEditor[]): void {
    const early = editors.filter(({ document }) => isLanesVersion(document.uri) && !hasTwinLanguage(document));
    const sides = early.flatMap(({ document }) => sideAt(document.uri) ?? []);
    for (const { compared, title } of this.inSight()) {
      if (title !== undefined && sides.some((side) => keyOf(side) === keyOf(compared))) {
        this.opened.set(title, { compared });
      }
    }
    if (sides.length) this.refresh(false);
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
function isTitled(tab: vscode.Tab | undefined, title: string): boolean {
  return [" (", ", live", ", without "].some((next) => tab?.label.startsWith(title + next)) || tab?.label === title;
}
