/** Asks for a text of several lines, such as a follow-up. The page stays until its action has succeeded. */

import * as vscode from "vscode";
import type { Actions } from "../actions/actions";
import { type Boxes, stateOf } from "../context/boxes";
import { Draft } from "../context/draft";
import { selectionsOf } from "../context/sources";
import type { Action, Input, RunView } from "../protocol";
import { folderOf } from "../server/folder";
import type { TextEvent, TextState } from "./messages";
import { createPanel, onRestore, Page } from "./page";

/** Without `offered_for`, so that a text which was refused because the lane had moved on is there for the next try. */
const keyOf = (action: Action) =>
  `draft ${action.command} ${JSON.stringify({ ...action.arguments, offered_for: undefined })}`;

export class TextPage {
  private restored: vscode.WebviewPanel | undefined;
  private readonly panels = new Map<string, vscode.WebviewPanel>();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly boxes: Boxes,
  ) {}

  /** After a reload, the action is performed again, and asks in the tab that it had. */
  register(perform: (action: Action) => Promise<void>): vscode.Disposable {
    return onRestore("text", (panel, action: Action) => {
      this.restored = panel;
      void perform(action);
      this.takeRestored()?.dispose();
    });
  }

  ask(action: Action, input: Input, view: RunView | undefined, actions: Actions): void {
    const [key, isMessage, restored] = [keyOf(action), input.kind === "message", this.takeRestored()];
    const draft = new Draft(this.context, key, input.value);
    // Comments have their own lines, which may still be selected.
    if (isMessage && !restored && action.id !== "send-comments") {
      draft.attach(selectionsOf(vscode.window.activeTextEditor));
    }
    this.panels.get(key)?.dispose();
    const panel = restored ?? createPanel("text", action.title);
    this.panels.set(key, panel);
    const state: TextState = {
      page: "text",
      origin: action,
      title: action.title,
      run: view?.title ?? "",
      input,
      box: stateOf(draft),
      busy: false,
    };
    const page = new Page(panel, this.context.extensionUri, state, (event: TextEvent) =>
      actions.attempt(() => (event.kind === "box" ? onBox(event) : submit(event.suggestion))),
    );
    const onBox = this.boxes.add({ host: page, draft, folder: folderOf(view?.run.project), isMessage });

    async function submit(suggestion?: string): Promise<void> {
      if (page.state.busy) return;
      const answer = {
        [input.argument]: suggestion ?? draft.text,
        ...(isMessage && { attachments: draft.attachments() }),
      };
      const clear = draft.sending(isMessage);
      page.update({ busy: true });
      await actions.answer(action, answer, () => {
        clear();
        panel.dispose();
      });
      page.update({ busy: false });
    }
  }

  private takeRestored(): vscode.WebviewPanel | undefined {
    const panel = this.restored;
    this.restored = undefined;
    return panel;
  }
}
