/** A webview that runs the extension's own script and style sheet, and may load nothing. */

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import * as vscode from "vscode";
import type { PageEvent, PageState, Ready } from "./messages";

export function createPanel(
  type: PageState["page"],
  title: string,
  column = vscode.ViewColumn.Active,
): vscode.WebviewPanel {
  return vscode.window.createWebviewPanel(`fanlane.${type}`, title, column, {
    retainContextWhenHidden: true,
    enableFindWidget: type === "run" || type === "conversation",
  });
}

/** After a reload, VS Code gives back a page's tab once it is in sight, with the `origin` of its last state. */
export function onRestore(
  type: PageState["page"],
  restore: (panel: vscode.WebviewPanel, origin: never) => unknown,
): vscode.Disposable {
  return vscode.window.registerWebviewPanelSerializer(`fanlane.${type}`, {
    deserializeWebviewPanel: async (panel, saved: { origin?: never } | undefined) => {
      if (saved && "origin" in saved) await restore(panel, saved.origin as never);
      else panel.dispose();
    },
  });
}

export class Page<State extends PageState, Event extends PageEvent> {
  closed = false;

  constructor(
    readonly panel: vscode.WebviewPanel,
    extension: vscode.Uri,
    public state: State,
    onEvent: (event: Event) => unknown,
  ) {
    panel.iconPath = vscode.Uri.joinPath(extension, "media/fanlane.svg");
    panel.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [] };
    panel.webview.html = html(extension, state.page);
    panel.webview.onDidReceiveMessage((event: Event | Ready) =>
      event.kind === "ready" ? this.update({}) : onEvent(event),
    );
    panel.onDidDispose(() => (this.closed = true));
  }

  update(change: Partial<State>): void {
    this.state = { ...this.state, ...change };
    if (!this.closed) void this.panel.webview.postMessage(this.state);
  }
}

function html(extension: vscode.Uri, page: PageState["page"]): string {
  const nonce = randomUUID();
  const source = (name: string) => readFileSync(vscode.Uri.joinPath(extension, "dist", name).fsPath, "utf8");
  // A run's page is handed the pictures of its lanes' apps.
  const pictures = page === "run" ? "img-src data:; " : "";
  const policy = `default-src 'none'; ${pictures}base-uri 'none'; form-action 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'`;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <style nonce="${nonce}">${source("webview.css")}</style>
  </head>
  <body><script nonce="${nonce}">${source("webview.js")}</script></body>
</html>`;
}
