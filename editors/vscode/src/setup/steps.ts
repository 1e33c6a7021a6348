/** The server's steps to a first run. The start page shows them, and the walkthrough ticks them off. */

import * as vscode from "vscode";
import { type Actions, messageOf } from "../actions/actions";
import type { Setup, SetupStep } from "../protocol";
import type { Runs } from "../runs/runs";
import type { Server } from "../server/server";
import { ensureRunning } from "../server/setup";
import { plain } from "../text";

const WAS_READY = "was ready";

export class Steps {
  setup: Setup | null = null;
  /** The step that is being done. */
  working: string | null = null;
  private requests = 0;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly runs: Runs,
    private readonly actions: Actions,
  ) {}

  register(): vscode.Disposable[] {
    // VS Code reads the walkthroughs only at their first use, and too late to open one then. This is a use.
    void vscode.commands.executeCommand("welcome.markStepIncomplete", "none").then(undefined, () => undefined);
    this.server.on("fanlane/setupChanged", () => void this.refresh());
    this.actions.showAs("fanlane.setup", async () => vscode.commands.executeCommand("fanlane.getStarted"));
    // The demo's reply names its project.
    this.actions.afterEach((_, { folder }) => folder && this.refresh());
    // Asking probes the sandboxes, so a window does it unasked only for someone who is new.
    const firstLook = this.runs.onChange(() => {
      if (this.server.status !== "running") return;
      firstLook.dispose();
      if (!this.runs.overview.runs.length && !this.context.globalState.get(WAS_READY)) void this.refresh();
    });
    return [
      firstLook,
      vscode.window.onDidCloseTerminal(() => this.setup?.ready === false && this.refresh()),
      this.actions.command("fanlane.getStarted", async () => {
        const walkthrough = `${this.context.extension.id}#firstRun`;
        await vscode.commands.executeCommand("workbench.action.openWalkthrough", walkthrough, false);
        if ((await this.server.settled()) === "running") await this.refresh();
      }),
      ...(["sandbox", "node", "agent", "key", "demo"] as const).map((id) =>
        this.actions.command(`fanlane.step.${id}`, () => this.take(id)),
      ),
    ];
  }

  async refresh(folder?: string): Promise<void> {
    const request = ++this.requests;
    const first = vscode.workspace.workspaceFolders?.[0]?.uri.toString();
    try {
      const setup = await this.server.call("fanlane.setup", { folder: folder ?? first });
      if (request !== this.requests) return;
      this.setup = setup;
      for (const { id, done } of setup.steps) {
        void vscode.commands.executeCommand("setContext", `fanlane.done.${id}`, done);
      }
      if (setup.ready) void this.context.globalState.update(WAS_READY, true);
      this.changed.fire();
    } catch (error) {
      this.server.log.warn(messageOf(error));
    }
  }

  /** Performs one of the step's actions: that with this title, or else the one that the user picks. */
  async perform(step: SetupStep, title?: string): Promise<void> {
    const ways = step.actions.filter((action) => !title || action.title === title);
    this.working = step.id;
    this.changed.fire();
    try {
      if (ways.length === 1 && ways[0]) await this.actions.perform(ways[0], true);
      else await this.actions.choose(ways, plain(step.title));
      await this.refresh();
    } finally {
      this.working = null;
      this.changed.fire();
    }
  }

  private async take(id: SetupStep["id"]): Promise<void> {
    if (!(await ensureRunning(this.server))) return;
    await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "Fanlane" }, () =>
      this.refresh(),
    );
    const step = this.setup?.steps.find((each) => each.id === id);
    if (!step)
      throw new Error("The server did not say what is left to set up. Fanlane: Show Server Log has the cause.");
    if (step.actions.length) await this.perform(step);
    else void vscode.window.showInformationMessage(plain(step.detail));
  }
}
