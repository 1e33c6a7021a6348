/** A webview that may load the extension's own script and style sheet, and nothing else. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { PageEvent, PageState, Ready } from "./messages";

export function createPanel(type: PageState["page"], title: string): vscode.WebviewPanel {
  return vscode.window.createWebviewPanel(`fanlane.${type}`, title, vscode.ViewColumn.Active, {
    retainContextWhenHidden: true,
    enableFindWidget: type === "run",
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
    const dist = vscode.Uri.joinPath(extension, "dist");
    panel.iconPath = vscode.Uri.joinPath(extension, "media/fanlane.svg");
    panel.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
    panel.webview.html = html(panel.webview, dist);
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

function html(webview: vscode.Webview, dist: vscode.Uri): string {
  const nonce = randomUUID();
  const source = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'`;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="stylesheet" nonce="${nonce}" href="${source("webview.css")}">
  </head>
  <body><script nonce="${nonce}" src="${source("webview.js")}"></script></body>
</html>`;
}
