/** Performs any action that the server offers and shows any reply, without knowing what either means. */

import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import type { Reading } from "../documents/reading";
import { showServedPage } from "../pages/servedPage";
import type { TextPage } from "../pages/textPage";
import type { Action, Attention, Refusal, Reply } from "../protocol";
import type { Runs } from "../runs/runs";
import type { Server } from "../server/server";
import { plain } from "../text";
import { agree, ask, pickAction } from "./ask";

/** More lines than this are hard to read in a notification. */
const NOTIFICATION_LINES = 3;

/** A notification cuts the titles of its buttons short beyond this. */
const BUTTON_CHARACTERS = 50;

/** What these did is plain to see, so their message goes to the status bar. */
const EVIDENT = new Set(
  [
    "review",
    "accept",
    "adjust",
    "reject",
    "undoDecision",
    "cancel",
    "answer",
    "followUp",
    "pause",
    "takeOver",
    "handBack",
  ].map((verb) => `fanlane.${verb}`),
);

/** Returns undefined to leave the action to the server. */
type View = (action: Action) => Promise<unknown> | undefined;

type Sequel = (action: Action, reply: Reply) => unknown;

export function actionOf(command: string, args: object): Action {
  return { id: command, title: command, command, arguments: { ...args }, input: null, confirm: false };
}

/**
 * What a click pointed at, or undefined for a key or the palette, which pass nothing. VS Code passes undefined for a
 * row that is gone or being redrawn, and no default can stand in for that row.
 */
export function pointedAt<T>(passed: (T | undefined)[]): T | undefined {
  if (passed.length > 0 && !passed[0])
    throw new Error("That changed as you clicked, so nothing was done. Click again.");
  return passed[0];
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The ways on from a refusal. */
export function waysOf(error: unknown): Action[] {
  return error instanceof ResponseError ? ((error.data as Refusal | undefined)?.actions ?? []) : [];
}

export class Actions {
  /** Whether a page in sight shows this already, so that a notification would only cover it. */
  isInSight: (news: Attention) => boolean = () => false;
  private readonly views = new Map<string, View>();
  private readonly sequels: Sequel[] = [];
  private readonly preludes = new Map<string, (action: Action) => Promise<void>>();
  /** By the ways on from a refused text, which carry that text: what clears its box once one of them has sent it. */
  private readonly clearing = new WeakMap<Action, () => void>();

  constructor(
    private readonly server: Server,
    private readonly runs: Runs,
    private readonly reading: Reading,
    private readonly textPage: TextPage,
  ) {
    server.on("fanlane/attention", (news) => {
      if (!this.isInSight(news)) this.notify(news.level, news.message, news.actions);
    });
    server.onCommand(({ command, argument }) => this.perform(actionOf(command, argument ?? {})));
    this.showAs("fanlane.confirm", (asking) => this.perform({ ...(asking.arguments.action as Action), confirm: true }));
  }

  /** Shows a view of VS Code's own in place of the text that the server would send for this command. */
  showAs(command: string, view: View): void {
    this.views.set(command, view);
  }

  /** Runs each time before this command goes to the server. */
  before(command: string, prelude: (action: Action) => Promise<void>): void {
    this.preludes.set(command, prelude);
  }

  /** Runs after every action that has succeeded. Whoever performed that action waits for it. */
  afterEach(sequel: Sequel): void {
    this.sequels.push(sequel);
  }

  /** Registers a command whose failure is shown as a refusal is. */
  command(name: string, run: (...given: never[]) => unknown): vscode.Disposable {
    return vscode.commands.registerCommand(name, (...given: never[]) => this.attempt(() => run(...given)));
  }

  /** With `byKey`, the ways on from a refusal are in a list, as a notification's buttons are out of a key's reach. */
  async attempt(work: () => unknown, byKey = false): Promise<void> {
    try {
      await work();
    } catch (error) {
      const ways = waysOf(error);
      const [cause = "", ...detail] = messageOf(error).split("\n");
      const fit = ways.length < 2 || ways.reduce((sum, { title }) => sum + title.length, 0) <= BUTTON_CHARACTERS;
      if (!ways.length || (fit && !byKey && !detail.length)) {
        this.notify(ways.length ? "warning" : "error", messageOf(error), ways);
        return;
      }
      this.notify("warning", [cause, ...detail.slice(0, 1)].join(" "), []);
      const way = await pickAction(ways, "How do you want to go on?", detail, this.titleOf(ways));
      if (way) await this.perform(way, byKey);
    }
  }

  perform(action: Action, byKey = false): Promise<void> {
    return this.attempt(() => this.views.get(action.command)?.(action) ?? this.begin(action), byKey);
  }

  /** Performs an action whose input the user has given. `onSent` is not called for what was refused. */
  answer(action: Action, answer: object, onSent?: () => void): Promise<void> {
    return this.attempt(() => this.send(action, answer, onSent), true);
  }

  async choose(actions: Action[], placeHolder: string, title = this.titleOf(actions)): Promise<void> {
    const chosen = await pickAction(actions, placeHolder, [], title);
    if (chosen) await this.perform(chosen, true);
  }

  /** Of the run that these actions are about, if it is one. */
  private titleOf(actions: Action[]): string | undefined {
    const [run, ...others] = new Set(actions.flatMap((action) => (action.arguments.run as string | undefined) ?? []));
    const title = run && !others.length ? this.runs.view(run)?.title : undefined;
    return title && plain(title);
  }

  private async begin(action: Action): Promise<void> {
    const { input } = action;
    if (!input) return this.send(action, {});
    const [{ kind }, view] = [input, this.runs.view(String(action.arguments.run))];
    if (kind === "text" || kind === "message") {
      this.textPage.ask(action, input, view, this);
      return;
    }
    const answer = await ask(action, { ...input, kind }, view);
    if (answer !== undefined) await this.send(action, { [input.argument]: answer });
  }

  private async send(action: Action, answer: object, onSent?: () => void): Promise<void> {
    const clear = () => [onSent, this.clearing.get(action)].forEach((each) => each?.());
    await this.preludes.get(action.command)?.(action);
    const reply = await this.confirmed(action, { ...action.arguments, ...answer }).catch((error: unknown) => {
      for (const way of waysOf(error)) if (way.command === action.command) this.clearing.set(way, clear);
      throw error;
    });
    if (!reply) return;
    clear();
    const [first, ...others] = reply.actions;
    // There is nothing to choose, and its question can still be left unanswered.
    if (reply.is_choice && first?.input && !others.length) return this.perform(first, true);
    if (reply.is_choice && reply.document) await this.reading.showDocument(reply.document);
    if (reply.is_choice) return this.choose(reply.actions, plain(reply.message));
    if (action.command === "fanlane.login" && reply.actions.length) return this.insist(reply);
    await this.show(reply, EVIDENT.has(action.command));
    for (const sequel of this.sequels) await sequel(action, reply);
  }

  /** For a key that is not kept yet. A notification would slide away, and leave the user thinking that it was. */
  private async insist({ message, actions }: Reply): Promise<void> {
    const buttons = actions.map((action) => ({ title: plain(action.title), action }));
    const chosen = await vscode.window.showInformationMessage(plain(message), { modal: true }, ...buttons);
    if (chosen) await this.perform(chosen.action, true);
  }

  /** Undefined if the user says no to its preview. */
  private async confirmed(action: Action, args: Record<string, unknown>): Promise<Reply | undefined> {
    if (!action.confirm) return this.execute(action, args);
    const preview = await this.execute(action, { ...args, dry_run: true });
    if (preview.document) await this.reading.showDocument(preview.document);
    if (!(await agree(action, preview, this.runs.view(String(args.run))))) return undefined;
    return this.execute(action, preview.shown ? { ...args, shown: preview.shown } : args);
  }

  private async execute(action: Action, args: object): Promise<Reply> {
    const reply = vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "Fanlane" }, () =>
      this.server.execute(action.command, args),
    );
    return (await reply) as Reply;
  }

  private async show(reply: Reply, quiet: boolean): Promise<void> {
    const { message, lines, document, file, folder, terminal, page, actions, go_to } = reply;
    if (page) await showServedPage(page);
    if (document) await this.reading.showDocument(document);
    if (file) await this.reading.follow(vscode.Uri.parse(file));
    if (folder)
      await vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.parse(folder), { forceNewWindow: true });
    if (terminal) {
      const [shellPath, ...shellArgs] = terminal;
      vscode.window.createTerminal({ name: "Fanlane", shellPath, shellArgs, isTransient: true }).show();
    }
    // A tab of text would only be covered by the hunk that comes up next.
    const long = lines.length > NOTIFICATION_LINES && !go_to;
    if (long) {
      await this.reading.showText("Fanlane", [message, "", ...lines].join("\n"));
    }
    const text = [message, ...(long ? [] : lines)].join(" ");
    if (quiet && text === message && !actions.length) vscode.window.setStatusBarMessage(plain(message), 8000);
    else if (text) this.notify("info", text, actions);
  }

  /** Notifications never take the focus, and nothing waits for them. */
  private notify(level: Attention["level"], message: string, actions: Action[]): void {
    const { showInformationMessage, showWarningMessage, showErrorMessage } = vscode.window;
    const show = { info: showInformationMessage, warning: showWarningMessage, error: showErrorMessage }[level];
    const buttons = actions.map((action) => ({ title: plain(action.title), action }));
    void show(plain(message), ...buttons).then((button) => button && this.perform(button.action));
  }
}
