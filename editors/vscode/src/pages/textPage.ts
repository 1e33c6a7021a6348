/** Asks for a text of several lines, such as a follow-up. The text is kept until its action has succeeded. */

import type * as vscode from "vscode";
import type { Action, Input } from "../protocol";
import type { TextEvent, TextState } from "./messages";
import { createPanel, Page } from "./page";

const keyOf = (action: Action) => `draft ${action.command} ${JSON.stringify(action.arguments)}`;

export class TextPage {
  constructor(private readonly context: vscode.ExtensionContext) {}

  ask(action: Action, { prompt, options }: Input): Promise<string | undefined> {
    const { workspaceState, extensionUri } = this.context;
    const draft = workspaceState.get(keyOf(action), "");
    const panel = createPanel("text", action.title);
    return new Promise((resolve) => {
      panel.onDidDispose(() => resolve(undefined));
      const state: TextState = { page: "text", title: action.title, prompt, suggestions: options, draft };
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
    if (action.input?.kind === "text") void this.context.workspaceState.update(keyOf(action), undefined);
  }
}
