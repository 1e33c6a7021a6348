/** Shows a page that fanlane serves on its own machine's loopback, which need not be the user's. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Page } from "../protocol";
import { plain } from "../text";

/** By title, so that a lane's next turn, which has another address, comes up in the same tab. */
const open = new Map<string, { panel: vscode.WebviewPanel; url?: string }>();

export async function showServedPage({ title, url }: Page): Promise<void> {
  const address = await reachable(new URL(url));
  const shown = open.get(title) ?? begin(title);
  if (shown.url !== url) shown.panel.webview.html = html(address);
  shown.url = url;
  shown.panel.reveal();
}

function begin(title: string): { panel: vscode.WebviewPanel; url?: string } {
  const options = { enableScripts: true, enableForms: false, retainContextWhenHidden: true, localResourceRoots: [] };
  const panel = vscode.window.createWebviewPanel("fanlane.served", plain(title), vscode.ViewColumn.Active, options);
  const shown = { panel };
  open.set(title, shown);
  panel.onDidDispose(() => open.delete(title));
  return shown;
}

/** Where the user's window finds the page. Only the port is resolved, as code-server would drop a path. */
async function reachable(local: URL): Promise<URL> {
  const root = new URL((await vscode.env.asExternalUri(vscode.Uri.parse(local.origin))).toString(true));
  if (root.origin !== local.origin) {
    // The page refuses any host that it has not been told of.
    const [, token] = local.pathname.split("/");
    await fetch(`${local.origin}/${token}/alias`, { method: "POST", body: root.origin });
  }
  return new URL(`${root.origin}${root.pathname.replace(/\/$/, "")}${local.pathname}${local.search}${local.hash}`);
}

function html(address: URL): string {
  const nonce = randomUUID();
  const policy = `default-src 'none'; style-src 'nonce-${nonce}'; frame-src ${address.origin}`;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <style nonce="${nonce}">
      iframe { position: fixed; inset: 0; width: 100%; height: 100%; border: 0; color-scheme: dark; }
      .vscode-light iframe, .vscode-high-contrast-light iframe { color-scheme: light; }
    </style>
  </head>
  <body>
    <iframe title="Fanlane" src="${address.href}" sandbox="allow-scripts allow-same-origin" referrerpolicy="no-referrer"></iframe>
  </body>
</html>`;
}
