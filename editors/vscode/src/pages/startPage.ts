/** Starting a run: write the task, then confirm the lanes. The task is kept until a run has started with it. */

import * as vscode from "vscode";
import { actionOf, type Actions, messageOf } from "../actions/actions";
import type { Choice, Selection, StartParams } from "../protocol";
import { chooseFolder } from "../server/folder";
import type { Server } from "../server/server";
import { ensureRunning } from "../server/setup";
import type { StartEvent, StartState } from "./messages";
import { createPanel, Page } from "./page";

const DRAFT = "draft task";

export function registerStart(context: vscode.ExtensionContext, server: Server, actions: Actions): vscode.Disposable {
  let current: StartPage | undefined;
  return actions.command("fanlane.start", async () => {
    const selection = selectionOf(vscode.window.activeTextEditor);
    if (!(await ensureRunning(server))) return;
    const folder = await chooseFolder();
    if (!folder) return;
    current?.close();
    current = new StartPage(context, server, actions, folder, selection);
  });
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
  private choice: Choice | undefined;
  /** The arguments of the plan on show. Only those can be started. */
  private planned: StartParams | undefined;
  private requests = 0;
  private starting = false;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly actions: Actions,
    private readonly folder: string,
    private selection: Selection | null,
  ) {
    const state: StartState = {
      page: "start",
      draft: context.workspaceState.get(DRAFT, ""),
      selection: selection && describe(selection),
      options: null,
      plan: null,
      error: "",
      busy: false,
    };
    this.page = new Page(createPanel("start", "New run"), context.extensionUri, state, (event) => this.handle(event));
    // This also starts the snapshot, which is then ready by the time that the task is written.
    void this.refresh();
    // Files may have been edited, or an agent installed, while the page was out of sight.
    let wasVisible = true;
    this.page.panel.onDidChangeViewState(({ webviewPanel: { visible } }) => {
      if (visible && !wasVisible) void this.refresh();
      wasVisible = visible;
    });
  }

  close(): void {
    this.page.panel.dispose();
  }

  private async handle(event: StartEvent): Promise<void> {
    switch (event.kind) {
      case "draft":
        this.page.state.draft = event.text;
        return this.context.workspaceState.update(DRAFT, event.text);
      case "unselect":
        this.selection = null;
        this.page.update({ selection: null });
        return;
      case "plan":
        this.choice = event.choice;
        return this.plan();
      case "perform": {
        const action = this.page.state.plan?.actions.find(({ id }) => id === event.id);
        if (action) await this.actions.perform(action);
        return this.refresh();
      }
      case "agents":
        return this.actions.perform(actionOf("fanlane.agents", { folder: this.folder }));
      case "start":
        return this.start();
    }
  }

  private async refresh(): Promise<void> {
    try {
      this.page.update({ options: await this.server.call("fanlane.options", { folder: this.folder }) });
      if (this.choice) await this.plan();
    } catch (error) {
      this.page.update({ error: messageOf(error) });
    }
  }

  private async plan(): Promise<void> {
    if (this.starting) return;
    const request = ++this.requests;
    const params = { ...this.choice, folder: this.folder, task: this.page.state.draft, selection: this.selection };
    this.planned = undefined;
    this.page.update({ busy: true });
    const outcome = await this.server.call("fanlane.plan", params).then(
      (plan) => ({ plan, error: "" }),
      (error: unknown) => ({ plan: null, error: messageOf(error) }),
    );
    if (request !== this.requests) return;
    if (outcome.plan) this.planned = { ...params, shown: outcome.plan.shown };
    this.page.update({ ...outcome, busy: false });
  }

  private async start(): Promise<void> {
    const params = this.planned;
    if (!params || this.starting) return;
    this.starting = true;
    this.page.update({ busy: true, error: "" });
    try {
      const run = await this.server.call("fanlane.run", params);
      await this.context.workspaceState.update(DRAFT, undefined);
      this.close();
      await vscode.commands.executeCommand("fanlane.show", { run: run.id });
    } catch (error) {
      this.starting = false;
      // The plan may be what has changed.
      await this.plan();
      this.page.update({ error: messageOf(error) });
    }
  }
}
