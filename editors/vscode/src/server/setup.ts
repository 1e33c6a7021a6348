/** Starts the server when it can be started, and otherwise tells the user the one thing to do. */

import * as vscode from "vscode";
import type { Server, Status } from "./server";

const OBSTACLES: Partial<Record<Status, [message: string, button: string, command: string]>> = {
  untrusted: ["Fanlane starts only in a trusted workspace.", "Manage Workspace Trust", "workbench.trust.manage"],
  folderless: ["Fanlane needs an open folder.", "Open Folder", "vscode.openFolder"],
  missing: ["The fanlane program was not found.", "How to Install It", "fanlane.server.install"],
  stopped: ["The fanlane server could not be started.", "Show Server Log", "fanlane.server.log"],
};

export async function ensureRunning(server: Server): Promise<boolean> {
  if ((await server.settled()) !== "running") await server.restart();
  const obstacle = OBSTACLES[server.status];
  if (!obstacle) return true;
  const [message, button, command] = obstacle;
  const configured = vscode.workspace.getConfiguration("fanlane").get<string>("serverPath", "");
  const cause = server.status === "missing" && configured ? ` The setting fanlane.serverPath is ${configured}.` : "";
  void vscode.window
    .showWarningMessage(message + cause, button)
    .then((chosen) => chosen && vscode.commands.executeCommand(command));
  return false;
}

export function superviseServer(server: Server, extension: vscode.Uri): vscode.Disposable[] {
  void server.restart();
  return [
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("fanlane.serverPath")) void server.restart();
    }),
    vscode.commands.registerCommand("fanlane.server.restart", async () => {
      if (server.status === "running") await server.restart();
      await ensureRunning(server);
    }),
    vscode.commands.registerCommand("fanlane.server.log", () => server.log.show()),
    vscode.commands.registerCommand("fanlane.server.install", () =>
      vscode.commands.executeCommand("markdown.showPreview", vscode.Uri.joinPath(extension, "media/install.md")),
    ),
  ];
}
