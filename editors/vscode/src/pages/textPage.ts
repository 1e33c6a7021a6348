/** Asks for a text of several lines, such as a follow-up. The text is kept until its action has succeeded. */

import type * as vscode from "vscode";
import type { Action, Input } from "../protocol";
import type { TextEvent, TextState } from "./messages";
import { createPanel, Page } from "./page";

const keyOf = (action: Action) => `draft ${action.command} ${JSON.stringify(action.arguments)}`;

export class TextPage {
  constructor(private readonly context: vscode.ExtensionContext) {}

  ask(action: Action, { prompt, options, value, may_be_empty }: Input, run: string): Promise<string | undefined> {
    const { workspaceState, extensionUri } = this.context;
    const draft = workspaceState.get(keyOf(action), value);
    const panel = createPanel("text", action.title);
    return new Promise((resolve) => {
      panel.onDidDispose(() => resolve(undefined));
      const question = { title: action.title, run, prompt, suggestions: options, mayBeEmpty: may_be_empty };
      const state: TextState = { page: "text", ...question, draft };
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
}
