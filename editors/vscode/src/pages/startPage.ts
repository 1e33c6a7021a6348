/** Starting a run: write the task, then confirm the lanes. The task is kept until a run has started with it. */

import * as vscode from "vscode";
import { type Actions, messageOf, waysOf } from "../actions/actions";
import { type Boxes, stateOf } from "../context/boxes";
import { Draft } from "../context/draft";
import { type Attached, fileAt, selectionsOf } from "../context/sources";
import type { Choice, StartParams } from "../protocol";
import { chooseFolder } from "../server/folder";
import type { Server } from "../server/server";
import { ensureRunning } from "../server/setup";
import type { Steps } from "../setup/steps";
import type { BoxEvent, StartEvent, StartOrigin, StartState } from "./messages";
import { createPanel, onRestore, Page } from "./page";

const DRAFT = "draft task";

interface Parts {
  context: vscode.ExtensionContext;
  server: Server;
  actions: Actions;
  steps: Steps;
  boxes: Boxes;
}

export function registerStart(parts: Parts): vscode.Disposable[] {
  const { server, actions } = parts;
  let current: StartPage | undefined;
  const open = (origin: StartOrigin, attached: Attached[]) => {
    current?.close();
    current = new StartPage(parts, origin, createPanel("start", "New run"));
    current.draft.attach(attached);
  };
  actions.afterEach(async (_, { draft }) => {
    if (!draft) return;
    const { task, attach, choice, more } = draft;
    const folder = draft.folder ?? (await chooseFolder());
    // The form edits the other arguments along with the choice, so a grant of the earlier run can be taken away.
    if (folder)
      open(
        { folder, task, choice: { ...more, ...choice } },
        attach.map((path) => fileAt(vscode.Uri.file(path))),
      );
  });
  return [
    actions.command("fanlane.start", async (how?: { withoutSelection?: boolean }) => {
      const selections = how?.withoutSelection ? [] : selectionsOf(vscode.window.activeTextEditor);
      if (!(await ensureRunning(server))) return;
      const folder = await chooseFolder();
      if (folder) open({ folder, task: "", choice: null }, selections);
    }),
    onRestore("start", (panel, origin: StartOrigin) => {
      if (current?.isOpen()) panel.dispose();
      else current = new StartPage(parts, origin, panel);
    }),
  ];
}

class StartPage {
  private readonly page: Page<StartState, StartEvent>;
  readonly draft: Draft;
  private readonly onBox: (event: BoxEvent) => Promise<void>;
  private choice: Choice | undefined;
  /** The arguments of the plan on show. Only those can be started. */
  private planned: StartParams | undefined;
  private requests = 0;
  private starting = false;

  constructor(
    private readonly parts: Parts,
    origin: StartOrigin,
    panel: vscode.WebviewPanel,
  ) {
    const { context, steps, actions, boxes } = parts;
    // A task that the server filled in is kept apart, so that it does not replace one that the user was writing.
    this.draft = new Draft(context, `${DRAFT} ${origin.task}`.trim(), origin.task);
    const state: StartState = {
      page: "start",
      origin,
      box: stateOf(this.draft),
      options: null,
      plan: null,
      setup: steps.setup,
      working: steps.working,
      error: "",
      ways: [],
      busy: false,
    };
    this.page = new Page(panel, context.extensionUri, state, (event) => actions.attempt(() => this.handle(event)));
    this.onBox = boxes.add({ host: this.page, draft: this.draft, folder: origin.folder, isMessage: true });
    this.draft.onChange(() => this.choice && this.plan());
    // This also starts the snapshot, which is then ready by the time that the task is written.
    void this.refresh().then(() => this.lookAtSetup());
    // Files may have been edited, or an agent installed, while the page was out of sight.
    let wasVisible = true;
    panel.onDidChangeViewState(({ webviewPanel: { visible } }) => {
      if (visible && !wasVisible) void this.refresh().then(() => this.lookAtSetup());
      wasVisible = visible;
    });
    const following = steps.onChange(() => {
      const isNews = JSON.stringify(steps.setup) !== JSON.stringify(this.page.state.setup ?? steps.setup);
      this.page.update({ setup: steps.setup, working: steps.working });
      if (isNews) void this.refresh();
    });
    panel.onDidDispose(() => void following.dispose());
  }

  isOpen(): boolean {
    return !this.page.closed;
  }

  close(): void {
    this.page.panel.dispose();
  }

  private async handle(event: StartEvent): Promise<void> {
    const { actions, steps } = this.parts;
    const { plan, ways, setup } = this.page.state;
    switch (event.kind) {
      case "box":
        return this.onBox(event);
      case "plan":
        this.choice = event.choice;
        return this.plan();
      case "perform": {
        const action = [...(plan?.actions ?? []), ...ways].find(({ title }) => title === event.title);
        if (action) await actions.perform(action, true);
        return this.refresh();
      }
      case "step": {
        const step = setup?.steps.find(({ id }) => id === event.step);
        if (step && event.title) await steps.perform(step, event.title);
        else await vscode.commands.executeCommand(`fanlane.step.${event.step}`);
        return this.refresh();
      }
      case "start":
        return this.start();
    }
  }

  private async lookAtSetup(): Promise<void> {
    if (!this.parts.steps.setup?.ready) await this.parts.steps.refresh(this.page.state.origin.folder);
  }

  private async refresh(): Promise<void> {
    try {
      const { folder } = this.page.state.origin;
      this.page.update({ options: await this.parts.server.call("fanlane.options", { folder }) });
      if (this.choice) await this.plan();
    } catch (error) {
      this.page.update(refusal(error));
    }
  }

  private async plan(): Promise<void> {
    if (this.starting) return;
    const request = ++this.requests;
    const { folder } = this.page.state.origin;
    const params = { ...this.choice, folder, task: this.draft.text, attachments: this.draft.attachments() };
    this.planned = undefined;
    this.page.update({ busy: true });
    const outcome = await this.parts.server.call("fanlane.plan", params).then(
      (plan) => ({ plan, error: "", ways: [] }),
      (error: unknown) => ({ plan: null, ...refusal(error) }),
    );
    if (request !== this.requests) return;
    if (outcome.plan) this.planned = { ...params, shown: outcome.plan.shown };
    this.page.update({ ...outcome, busy: false });
  }

  private async start(): Promise<void> {
    const params = this.planned;
    if (!params || this.starting) return;
    this.starting = true;
    this.page.update({ busy: true, error: "", ways: [] });
    try {
      const clear = this.draft.sending(true);
      const { id, lanes } = await this.parts.server.call("fanlane.run", params);
      clear();
      // One lane has nothing to be compared with.
      if (lanes.length > 1) await vscode.commands.executeCommand("fanlane.show", { run: id });
      else await vscode.commands.executeCommand("fanlane.lane.conversation", { run: id, lane: lanes[0]?.id });
      this.close();
    } catch (error) {
      this.starting = false;
      // The plan may be what has changed.
      await this.plan();
      this.page.update(refusal(error));
    }
  }
}

function refusal(error: unknown) {
  return { error: messageOf(error), ways: waysOf(error) };
}
