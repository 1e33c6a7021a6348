/** The window's one connection to `fanlane lsp`, which serves every folder of the workspace. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  type ErrorHandler,
  LanguageClient,
  type Middleware,
  RevealOutputChannelOn,
  State,
} from "vscode-languageclient/node";
import type { Commands, Notifications } from "../protocol";
import { plain } from "../text";
import { configuredPath, locate } from "./locate";
import { isStep, StepProgress } from "./stepProgress";

export type Status = "untrusted" | "folderless" | "missing" | "starting" | "running" | "stopped";

const RESTARTS = 3;

/** A message can hold a key, so a trace only names each one, whatever the settings ask for. */
function withoutContents(log: vscode.LogOutputChannel): vscode.LogOutputChannel {
  const trace = (text: string) => log.trace(/^(Sending|Received) \w+ '[^']*'/.exec(text)?.[0] ?? "A message");
  return Object.create(log, { trace: { value: trace } }) as vscode.LogOutputChannel;
}

export class Server {
  status: Status = "starting";
  readonly log = vscode.window.createOutputChannel("Fanlane", { log: true });
  private readonly statusChanged = new vscode.EventEmitter<Status>();
  readonly onStatus = this.statusChanged.event;
  private readonly invoked = new vscode.EventEmitter<{ command: string; argument: unknown }>();
  /** The user chose one of the server's own commands, as in a quick fix. */
  readonly onCommand = this.invoked.event;
  private readonly listeners = new Map<string, (params: never) => void>();
  private readonly steps = new StepProgress();
  private client: LanguageClient | undefined;
  private starting = Promise.resolve();

  /** Each notification has one listener, which must be set before the first start. */
  on<Name extends keyof Notifications>(name: Name, listener: (params: Notifications[Name]) => void): void {
    this.listeners.set(name, listener);
  }

  call<Name extends keyof Commands>(name: Name, params: Commands[Name]["params"]): Promise<Commands[Name]["result"]> {
    return this.execute(name, params) as Promise<Commands[Name]["result"]>;
  }

  async execute(command: string, params: object): Promise<unknown> {
    await this.starting;
    if (!this.client?.isRunning()) throw new Error("The fanlane server is not running. Run Fanlane: Restart Server.");
    return this.client.sendRequest("workspace/executeCommand", { command, arguments: [params] });
  }

  async settled(): Promise<Status> {
    await this.starting;
    return this.status;
  }

  restart(): Promise<void> {
    this.starting = this.starting.then(async () => {
      await this.stop();
      await this.start();
    });
    return this.starting;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => this.log.warn(`The server did not stop: ${String(error)}`));
  }

  private async start(): Promise<void> {
    const program = locate(configuredPath());
    if (!vscode.workspace.isTrusted) this.enter("untrusted");
    else if (!vscode.workspace.workspaceFolders?.length) this.enter("folderless");
    else if (!program) this.enter("missing");
    else await this.connect(program);
  }

  private async connect(program: string): Promise<void> {
    this.enter("starting");
    this.log.info(`Starting ${program} lsp`);
    const client = new LanguageClient(
      "fanlane",
      "Fanlane",
      { command: program, args: ["lsp"], options: { cwd: homedir() } },
      {
        // Every file, whatever its type: lanes must see unsaved work, and nothing may be written beneath it.
        documentSelector: [{ scheme: "file" }],
        initializationOptions: { plugin: true, hunkChanges: true },
        outputChannel: this.log,
        traceOutputChannel: withoutContents(this.log),
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        middleware: this.middleware(),
        errorHandler: this.errorHandler(),
      },
    );
    this.client = client;
    for (const [name, listener] of this.listeners) client.onNotification(name, listener as (params: unknown) => void);
    client.onDidChangeState(({ newState }) => {
      if (this.client !== client) return;
      this.enter(newState === State.Running ? "running" : newState === State.Starting ? "starting" : "stopped");
    });
    await client.start().catch(() => this.enter("stopped"));
  }

  /** A server that dies is started again. One that never started is not: it would only fail again. */
  private errorHandler(): ErrorHandler {
    let restarts = 0;
    return {
      error: () => ({ action: ErrorAction.Continue, handled: true }),
      closed: () =>
        this.status === "running" && restarts++ < RESTARTS
          ? { action: CloseAction.Restart, handled: true }
          : {
              action: CloseAction.DoNotRestart,
              handled: this.status !== "running",
              message: "The fanlane server keeps stopping.",
            },
    };
  }

  private middleware(): Middleware {
    return {
      executeCommand: (command, [argument]) => this.invoked.fire({ command, argument }),
      handleWorkDoneProgress: (token, progress, next) => {
        if (progress.message) progress.message = plain(progress.message);
        if (progress.kind === "begin") progress.title = plain(progress.title);
        const cancel = () => this.client?.sendNotification("window/workDoneProgress/cancel", { token });
        if (isStep(token)) this.steps.take(token, progress, cancel);
        if (!isStep(token) || progress.kind === "end") next(token, progress);
      },
    };
  }

  private enter(status: Status): void {
    this.status = status;
    this.steps.endAll();
    void vscode.commands.executeCommand("setContext", "fanlane.server", status);
    this.statusChanged.fire(status);
  }
}
