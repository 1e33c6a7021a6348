/** Asks for a text of several lines, such as a follow-up. The text is kept until its action has succeeded. */

import type * as vscode from "vscode";
import type { Action, Input } from "../protocol";
import type { TextEvent, TextState } from "./messages";
import { createPanel, onRestore, Page } from "./page";

/** Without `offered_for`, so that a text which was refused because the lane had moved on is there for the next try. */
const keyOf = (action: Action) =>
  `draft ${action.command} ${JSON.stringify({ ...action.arguments, offered_for: undefined })}`;

export class TextPage {
  private restored: vscode.WebviewPanel | undefined;

  constructor(private readonly context: vscode.ExtensionContext) {}

  /** After a reload, the action is performed again, and asks in the tab that it had. */
  register(perform: (action: Action) => Promise<void>): vscode.Disposable {
    return onRestore("text", (panel, action: Action) => {
      this.restored = panel;
      void perform(action);
      this.takeRestored()?.dispose();
    });
  }

  ask(action: Action, { prompt, options, value, may_be_empty }: Input, run: string): Promise<string | undefined> {
    const { workspaceState, extensionUri } = this.context;
    const draft = workspaceState.get(keyOf(action), value);
    const panel = this.takeRestored() ?? createPanel("text", action.title);
    return new Promise((resolve) => {
      panel.onDidDispose(() => resolve(undefined));
      const question = { title: action.title, run, prompt, suggestions: options, mayBeEmpty: may_be_empty };
      const state: TextState = { page: "text", origin: action, ...question, draft };
      const page = new Page(panel, extensionUri, state, ({ kind, text }: TextEvent) => {
        page.state.draft = text;
        void workspaceState.update(keyOf(action), text);
        if (kind === "draft") return;
        resolve(text);
        panel.dispose();
      });
    });
  }

  forget(action: Action): void {
    if (action.input) void this.context.workspaceState.update(keyOf(action), undefined);
  }

  private takeRestored(): vscode.WebviewPanel | undefined {
    const panel = this.restored;
    this.restored = undefined;
    return panel;
  }
}
