/** The page of one run: its live lineage, the comparison, and the detail of the chosen lane. */

import { readFile } from "node:fs/promises";
import * as vscode from "vscode";
import { type Actions, messageOf, pointedAt } from "../actions/actions";
import type { LaneDiff } from "../documents/laneDiff";
import type { Action, Picture } from "../protocol";
import { NO_RUN, type Runs, type Subject } from "../runs/runs";
import { searchRuns } from "../runs/search";
import type { Server } from "../server/server";
import type { PictureMessage, RunEvent, RunOrigin, RunState, Tab } from "./messages";
import { createPanel, onRestore, Page } from "./page";

export class RunPage {
  private page: Page<RunState, RunEvent> | undefined;
  private fetching = false;
  private outdated = false;

  constructor(
    private readonly extension: vscode.Uri,
    private readonly server: Server,
    private readonly runs: Runs,
    private readonly actions: Actions,
    private readonly laneDiff: LaneDiff,
  ) {}

  register(): vscode.Disposable[] {
    return [
      this.runs.onChange(() => this.refresh()),
      this.actions.command("fanlane.show", (...passed: (Partial<Subject> | undefined)[]) => {
        const given = pointedAt(passed);
        const run = given?.run ?? this.runs.overview.runs[0];
        if (!run) throw new Error(NO_RUN);
        return this.show({ run, lane: given?.lane });
      }),
      this.actions.command("fanlane.search", async () => {
        const found = await searchRuns(this.runs);
        if (found) await this.show(found);
      }),
      onRestore("run", (panel, { run, lane, tab }: RunOrigin) => {
        if (this.isOpen()) panel.dispose();
        else void this.show({ run, lane: lane ?? undefined }, tab, panel);
      }),
      // A new server sends only the latest runs.
      this.server.onStatus((status) => status === "running" && this.isOpen() && this.openRun()),
    ];
  }

  async show({ run, lane }: Subject, tab: Tab = "Summary", restored?: vscode.WebviewPanel): Promise<void> {
    const view = this.runs.view(run) ?? null;
    const state: RunState = { page: "run", origin: { run, lane: lane ?? null, tab }, view, actions: [], detail: null };
    if (this.page && this.isOpen()) {
      this.page.update(state);
      this.page.panel.reveal();
    } else {
      const panel = restored ?? createPanel("run", "Lanes");
      this.page = new Page(panel, this.extension, state, (event) => this.actions.attempt(() => this.handle(event)));
      panel.onDidChangeViewState(() => this.refresh());
    }
    await this.openRun();
    await this.refresh();
  }

  private async openRun(): Promise<void> {
    if (!this.page || (await this.server.settled()) !== "running") return;
    // If it has been discarded, the page says so.
    await this.runs.open(this.page.state.origin.run).catch((error: unknown) => this.server.log.warn(messageOf(error)));
  }

  private isOpen(): boolean {
    return this.page?.closed === false;
  }

  private async handle(event: RunEvent): Promise<void> {
    if (!this.page) return;
    const { origin, detail, actions } = this.page.state;
    const { run, lane } = origin;
    switch (event.kind) {
      case "select":
        if (event.lane !== lane) this.page.update({ origin: { ...origin, lane: event.lane }, detail: null });
        return this.refresh();
      case "tab":
        this.page.update({ origin: { ...origin, tab: event.tab } });
        return;
      case "perform": {
        const menu = event.lane ? await this.server.call("fanlane.actions", { run, lane: event.lane }) : { actions };
        const comparison = event.lane ? undefined : this.runs.view(run)?.comparison;
        const onPage = [...(comparison?.question?.answers ?? []), ...(comparison?.unneeded?.actions ?? [])];
        const action = [...onPage, ...this.previewActions(run), ...menu.actions].find(({ id }) => id === event.id);
        if (action) return this.actions.perform(action);
        return vscode.commands.executeCommand(`fanlane.${event.lane ? "lane" : "run"}.more`, { run, lane: event.lane });
      }
      case "picture":
        return this.sendPicture(this.page, event.file);
      case "open": {
        const file = detail?.files.find(({ path }) => path === event.path);
        if (lane && file) await this.laneDiff.showFile(run, lane, file);
      }
    }
  }

  private pictures(run: string): Picture[] {
    return this.runs.view(run)?.comparison.previews?.pages.flatMap(({ pictures }) => pictures) ?? [];
  }

  private previewActions(run: string): Action[] {
    const ofAll = this.runs.view(run)?.comparison.previews?.actions ?? [];
    return [...ofAll, ...this.pictures(run).flatMap(({ live }) => live ?? [])];
  }

  private async sendPicture(page: Page<RunState, RunEvent>, picture: string): Promise<void> {
    if (!this.pictures(page.state.origin.run).some(({ file }) => file === picture)) return;
    try {
      const source = `data:image/png;base64,${await readFile(picture, "base64")}`;
      await page.panel.webview.postMessage({ picture, source } satisfies PictureMessage);
    } catch (error) {
      // Its lane may have changed since it was pushed.
      this.server.log.warn(messageOf(error));
    }
  }

  /** Draws what was pushed at once. What must be asked for follows, one request at a time. */
  private async refresh(): Promise<void> {
    const page = this.page;
    if (!page || page.closed || !page.panel.visible) return;
    const { run, lane } = page.state.origin;
    const view = this.runs.view(run) ?? null;
    page.update({ view });
    this.outdated = this.fetching;
    if (!view || this.fetching) return;
    this.fetching = true;
    try {
      const [{ actions }, detail] = await Promise.all([
        this.server.call("fanlane.actions", { run }),
        this.runs.lane(run, lane ?? undefined) && lane ? this.server.call("fanlane.inspect", { run, lane }) : null,
      ]);
      if (page.state.origin.run === run && page.state.origin.lane === lane) page.update({ actions, detail });
    } catch (error) {
      // The run may have been discarded since it was pushed.
      this.server.log.warn(messageOf(error));
    }
    this.fetching = false;
    if (this.outdated) await this.refresh();
  }
}
