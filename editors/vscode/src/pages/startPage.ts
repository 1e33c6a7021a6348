/** Starting a run: write the task, then confirm the lanes. The task is kept until a run has started with it. */

import * as vscode from "vscode";
import { type Actions, messageOf, waysOf } from "../actions/actions";
import type { Choice, Selection, StartParams } from "../protocol";
import { chooseFolder } from "../server/folder";
import type { Server } from "../server/server";
import { ensureRunning } from "../server/setup";
import type { Steps } from "../setup/steps";
import type { StartEvent, StartOrigin, StartState } from "./messages";
import { createPanel, onRestore, Page } from "./page";

const DRAFT = "draft task";

interface Parts {
  context: vscode.ExtensionContext;
  server: Server;
  actions: Actions;
  steps: Steps;
}

export function registerStart(parts: Parts): vscode.Disposable[] {
  const { server, actions } = parts;
  let current: StartPage | undefined;
  const open = (origin: StartOrigin) => {
    current?.close();
    current = new StartPage(parts, origin, createPanel("start", "New run"));
  };
  actions.afterEach(async (_, { draft }) => {
    if (!draft) return;
    const { task, attach, choice, more } = draft;
    const folder = draft.folder ?? (await chooseFolder());
    // The form edits the other arguments along with the choice, so a grant of the earlier run can be taken away.
    if (folder) open({ folder, selection: null, task, attach, choice: { ...more, ...choice } });
  });
  return [
    actions.command("fanlane.start", async () => {
      const selection = selectionOf(vscode.window.activeTextEditor);
      if (!(await ensureRunning(server))) return;
      const folder = await chooseFolder();
      if (folder) open({ folder, selection, task: "", choice: null, attach: [] });
    }),
    onRestore("start", (panel, origin: StartOrigin) => {
      if (current?.isOpen()) panel.dispose();
      else current = new StartPage(parts, origin, panel);
    }),
  ];
}

function selectionOf(editor: vscode.TextEditor | undefined): Selection | null {
  if (editor?.document.uri.scheme !== "file" || editor.selection.isEmpty) return null;
  const { document, selection } = editor;
  return { uri: document.uri.toString(), start: selection.start.line, text: document.getText(selection) };
}

function describe({ uri, start, text }: Selection): string {
  const last = start + text.replace(/\n$/, "").split("\n").length;
  const lines = last === start + 1 ? `line ${last}` : `lines ${start + 1}–${last}`;
  return `${vscode.workspace.asRelativePath(vscode.Uri.parse(uri))}, ${lines}`;
}

class StartPage {
  private readonly page: Page<StartState, StartEvent>;
  /** A task that the server filled in is kept apart, so that it does not replace one that the user was writing. */
  private readonly draftKey: string;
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
    const { context, steps } = parts;
    this.draftKey = `${DRAFT} ${origin.task}`.trim();
    const state: StartState = {
      page: "start",
      origin,
      draft: context.workspaceState.get(this.draftKey, origin.task),
      selection: origin.selection && describe(origin.selection),
      options: null,
      plan: null,
      setup: steps.setup,
      working: steps.working,
      error: "",
      ways: [],
      busy: false,
    };
    this.page = new Page(panel, context.extensionUri, state, (event) => this.handle(event));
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
    const { context, actions, steps } = this.parts;
    const { origin, plan, ways, setup } = this.page.state;
    switch (event.kind) {
      case "draft":
        this.page.state.draft = event.text;
        return context.workspaceState.update(this.draftKey, event.text);
      case "unselect":
        this.page.update({ origin: { ...origin, selection: null }, selection: null });
        return;
      case "detach":
        this.page.update({ origin: { ...origin, attach: origin.attach.filter((path) => path !== event.path) } });
        return;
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
    const { folder, selection, attach } = this.page.state.origin;
    const params = { ...this.choice, folder, task: this.page.state.draft, selection, attach };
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
      const run = await this.parts.server.call("fanlane.run", params);
      await this.parts.context.workspaceState.update(this.draftKey, undefined);
      this.close();
      await vscode.commands.executeCommand("fanlane.show", { run: run.id });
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
