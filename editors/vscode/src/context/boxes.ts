/** The extension's side of the boxes in which pages take a text: `@`, pasting, and what is attached. */

import * as vscode from "vscode";
import { allTabs, uriOf } from "../diff/tabs";
import type { Reading } from "../documents/reading";
import type { BoxEvent, BoxState } from "../pages/messages";
import type { Server } from "../server/server";
import { plain } from "../text";
import type { Draft } from "./draft";
import { type Attached, fileAt, problemsIn, selectionsOf, terminalSelection } from "./sources";

const COMPLETIONS = 8;
const TOOLTIP_CHARACTERS = 400;

/** What a box needs of its page. */
interface Host {
  panel: vscode.WebviewPanel;
  state: { box: BoxState };
  update(change: { box: BoxState }): void;
}

export interface Box {
  host: Host;
  draft: Draft;
  /** The URI of the workspace folder whose paths are completed. */
  folder: string | undefined;
  /** Whether it is for an agent, and so takes attachments. */
  isMessage: boolean;
}

export function stateOf({ text, round, attached }: Draft, completion: BoxState["completion"] = null): BoxState {
  const chips = attached.map(({ label, attachment: { kind, text } }) => {
    return { kind, label, start: text?.slice(0, TOOLTIP_CHARACTERS) ?? "" };
  });
  return { text, round, chips, completion };
}

export class Boxes {
  /** Those of open pages. The last is the one that the user was in last. */
  private open: Box[] = [];
  private lastQuery = "";
  /** A page has no editor, so this is the one that the user came from. */
  private editor = vscode.window.activeTextEditor;

  constructor(
    private readonly server: Server,
    private readonly reading: Reading,
  ) {}

  register(): vscode.Disposable {
    return vscode.window.onDidChangeActiveTextEditor((editor) => (this.editor = editor ?? this.editor));
  }

  /** Returns the handler of its events. */
  add(box: Box): (event: BoxEvent) => Promise<void> {
    const { host, draft } = box;
    const others = () => this.open.filter((each) => each !== box);
    const drawing = draft.onChange(() => host.update({ box: stateOf(draft) }));
    this.open.push(box);
    host.panel.onDidChangeViewState(({ webviewPanel }) => webviewPanel.active && (this.open = [...others(), box]));
    host.panel.onDidDispose(() => {
      this.open = others();
      drawing.dispose();
    });
    return (event) => this.handle(box, event);
  }

  latest(): Box | undefined {
    return this.open.findLast(({ isMessage }) => isMessage);
  }

  private async handle({ host, draft, folder }: Box, event: BoxEvent): Promise<void> {
    switch (event.does) {
      case "type":
        draft.type(event.text);
        host.state.box.text = event.text;
        return;
      case "complete": {
        const query = (this.lastQuery = event.query);
        const { paths } = await this.server.call("fanlane.paths", { folder, query, limit: COMPLETIONS });
        // The answer to an earlier query can come after that to a later one.
        if (query === this.lastQuery) host.update({ box: stateOf(draft, { query, paths }) });
        return;
      }
      case "paste":
        draft.paste(event.name, event.base64, event.isImage);
        return;
      case "detach":
        draft.detach(draft.attached.slice(event.index, event.index + 1));
        return;
      case "show":
        return this.show(draft.attached[event.index]);
      case "pick":
        draft.attach(await this.pick());
    }
  }

  private async show(shown: Attached | undefined): Promise<void> {
    if (!shown) return;
    const { label, pasted, attachment } = shown;
    if (attachment.text !== null) return this.reading.showText(label, attachment.text);
    const uri = pasted ? vscode.Uri.file(pasted) : vscode.Uri.parse(attachment.uri ?? "");
    await vscode.commands.executeCommand("vscode.open", uri);
  }

  private async pick(): Promise<Attached[]> {
    const item = (label: string, get: () => Attached[] | Promise<Attached[]>) => ({ label, get });
    const ready = (icon: string, all: Attached[]) =>
      all.length ? [item(`$(${icon}) ${plain(all.map(({ label }) => label).join("; "))}`, () => all)] : [];
    const browse = async () =>
      (await vscode.window.showOpenDialog({ title: "Attach", canSelectMany: true }))?.map(fileAt) ?? [];
    const files = allTabs().flatMap((tab) => (uriOf(tab)?.scheme === "file" ? (uriOf(tab) ?? []) : []));
    const terminal = item("$(terminal) The selection in the terminal", async () => [await terminalSelection()]);
    const items = [
      item("$(folder-opened) Choose files…", browse),
      ...ready("selection", selectionsOf(this.editor)),
      ...ready("warning", this.editor ? problemsIn(this.editor.document.uri) : []),
      ...ready("warning", problemsIn()),
      ...(vscode.window.activeTerminal ? [terminal] : []),
      ...files.flatMap((uri) => ready("file", [fileAt(uri)])),
    ];
    const placeHolder = "Attach what? An image can be pasted into the box";
    return (await vscode.window.showQuickPick(items, { placeHolder, ignoreFocusOut: true }))?.get() ?? [];
  }
}
