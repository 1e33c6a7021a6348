/** A lane's conversation, in a tab of its own. It follows the lane, and has a box to reply in. */

import * as vscode from "vscode";
import { type Actions, messageOf } from "../actions/actions";
import type { Waiting } from "../comments/waiting";
import { type Boxes, stateOf } from "../context/boxes";
import { Draft } from "../context/draft";
import type { LaneDiff } from "../documents/laneDiff";
import type { Action, FileLink } from "../protocol";
import type { Runs } from "../runs/runs";
import { folderOf } from "../server/folder";
import type { Server } from "../server/server";
import type { BoxEvent, ConversationEvent, ConversationOrigin, ConversationState } from "./messages";
import { createPanel, onRestore, Page } from "./page";

interface Parts {
  context: vscode.ExtensionContext;
  server: Server;
  runs: Runs;
  actions: Actions;
  boxes: Boxes;
  waiting: Waiting;
  laneDiff: LaneDiff;
}

export function registerConversations(parts: Parts): vscode.Disposable[] {
  const { server, runs, actions, waiting } = parts;
  const pages = new Map<string, ConversationPage>();

  async function show({ run, lane }: ConversationOrigin, restored?: vscode.WebviewPanel): Promise<void> {
    const key = `${run} ${lane}`;
    const open = pages.get(key);
    if (open) {
      if (restored) restored.dispose();
      else open.reveal();
      return;
    }
    // Beside the code that it is about.
    const column = vscode.window.visibleTextEditors.length ? vscode.ViewColumn.Two : vscode.ViewColumn.Active;
    const panel = restored ?? createPanel("conversation", `Lane ${lane}`, column);
    const page = new ConversationPage(parts, { run, lane }, panel);
    pages.set(key, page);
    panel.onDidDispose(() => pages.delete(key));
    await page.connect();
  }

  // A notification would lie on the box to reply in. These are a lane's question, and the end of a run's only lane.
  actions.isInSight = ({ run, lane, level, actions: offered }) => {
    const [only, ...others] = runs.view(run)?.run.lanes ?? [];
    const isShown = lane ? offered.some(({ id }) => id === "answer") : level === "info" && !others.length;
    return isShown && pages.get(`${run} ${lane ?? only?.id}`)?.isVisible() === true;
  };
  const follow = () => pages.forEach((page) => void page.follow());
  actions.showAs("fanlane.conversation", (action) => show(action.arguments as unknown as ConversationOrigin));
  return [
    onRestore("conversation", (panel, origin: ConversationOrigin) => void show(origin, panel)),
    runs.onChange(follow),
    waiting.onChange(follow),
    server.onStatus((status) => status === "running" && pages.forEach((page) => void page.connect())),
  ];
}

class ConversationPage {
  private readonly page: Page<ConversationState, ConversationEvent>;
  private readonly draft: Draft;
  private readonly onBox: (event: BoxEvent) => Promise<void>;
  /** How the lane stood when its conversation was last asked for. */
  private asked = "";
  private isAsking = false;

  constructor(
    private readonly parts: Parts,
    private readonly origin: ConversationOrigin,
    panel: vscode.WebviewPanel,
  ) {
    const { context, actions, boxes, runs } = parts;
    this.draft = new Draft(context, `draft reply ${origin.run} ${origin.lane}`);
    const state: ConversationState = {
      page: "conversation",
      origin,
      run: "",
      lane: null,
      conversation: null,
      comments: "",
      error: "",
      box: stateOf(this.draft),
      busy: false,
    };
    this.page = new Page(panel, context.extensionUri, state, (event) => actions.attempt(() => this.handle(event)));
    this.onBox = boxes.add({
      host: this.page,
      draft: this.draft,
      isMessage: true,
      // After a reload, the run is not known yet.
      get folder() {
        return folderOf(runs.view(origin.run)?.run.project);
      },
    });
    panel.onDidChangeViewState(() => this.follow());
  }

  isVisible(): boolean {
    return this.page.panel.visible;
  }

  reveal(): void {
    this.page.panel.reveal();
  }

  /** A new server sends only the latest runs. */
  async connect(): Promise<void> {
    const { server, runs } = this.parts;
    if ((await server.settled()) !== "running") return;
    await runs.open(this.origin.run).catch((error: unknown) => this.page.update({ error: messageOf(error) }));
    await this.follow();
  }

  /** Draws what was pushed at once. The conversation follows, one request at a time. */
  async follow(): Promise<void> {
    const { page, origin, parts } = this;
    if (page.closed) return;
    const [view, lane] = [parts.runs.view(origin.run), parts.runs.lane(origin.run, origin.lane) ?? null];
    if (lane) page.panel.title = `Lane ${lane.id} ${lane.name} · run ${origin.run}`;
    if (!page.panel.visible) return;
    const comments = parts.waiting.waysOf(origin.run).find((way) => way.arguments.lane === origin.lane)?.title ?? "";
    page.update({ lane, comments, run: view?.title ?? page.state.run });
    const now = lane ? JSON.stringify([lane.conversation, lane.state, lane.open_hunks, view?.run.revision]) : "";
    if (this.isAsking || now === this.asked) return;
    this.asked = now;
    if (!lane) return;
    this.isAsking = true;
    await parts.server.call("fanlane.conversation", origin).then(
      (conversation) => page.update({ conversation, error: "" }),
      (error: unknown) => page.update({ error: messageOf(error) }),
    );
    this.isAsking = false;
    await this.follow();
  }

  private async handle(event: ConversationEvent): Promise<void> {
    if (event.kind === "box") return this.onBox(event);
    const { conversation } = this.page.state;
    if (!conversation) return;
    const { entries, actions, reply } = conversation;
    if (event.kind === "open") {
      const link = entries.flatMap(({ links }) => links).find(({ label }) => label === event.label);
      return link && this.open(link);
    }
    const ofTurn = entries.flatMap((entry) =>
      event.kind === "perform" && entry.turn === event.turn ? entry.actions : [],
    );
    const action = [...ofTurn, ...actions, reply].find((each) => each?.id === event.id);
    if (!action) throw new Error("The lane moved on as you clicked, so nothing was done. Look again.");
    if (event.kind === "reply") return this.reply(action, event.option);
    if (["fanlane.review", "fanlane.diff", "fanlane.log"].includes(action.command)) await this.stepAside();
    await this.parts.actions.perform(action, true);
  }

  /** An `option` of a question is sent by itself, and leaves what was typed. */
  private async reply(action: Action, option: string | undefined): Promise<void> {
    if (this.page.state.busy || !action.input) return;
    const { argument, kind } = action.input;
    const isMessage = kind === "message";
    const answer = {
      [argument]: option ?? this.draft.text,
      ...(isMessage && { attachments: this.draft.attachments() }),
    };
    const clear = option === undefined ? this.draft.sending(isMessage) : () => undefined;
    this.page.update({ busy: true });
    await this.parts.actions.answer(action, answer, clear);
    this.page.update({ busy: false });
  }

  /** An agent speaks of its own version of a file, so one that it has changed opens as its diff. */
  private async open({ uri, path, line }: FileLink): Promise<void> {
    const { run, lane } = this.origin;
    const { files } = await this.parts.server.call("fanlane.changes", { run, lane });
    const changed = files.find((file) => file.path === path);
    await this.stepAside();
    if (changed) await this.parts.laneDiff.showFile(run, lane, changed);
    else await vscode.commands.executeCommand("vscode.open", vscode.Uri.parse(uri));
    const editor = vscode.window.activeTextEditor;
    if (line === null || !editor) return;
    const at = editor.document.validatePosition(new vscode.Position(line, 0));
    editor.selection = new vscode.Selection(at, at);
    editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }

  /** What opens next goes beside this page, if the page is not in the first group. */
  private async stepAside(): Promise<void> {
    await vscode.commands.executeCommand("workbench.action.focusFirstEditorGroup");
  }
}
