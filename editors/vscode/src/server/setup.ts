/** Starts the server when it can be started, and otherwise offers the user the one thing to do. */

import * as vscode from "vscode";
import { messageOf } from "../actions/actions";
import { plain } from "../text";
import { Installer } from "./install";
import { configuredPath, locate } from "./locate";
import type { Server, Status } from "./server";

type Obstacle = [message: string, button: string, command: string, argument?: string];

const OBSTACLES: Partial<Record<Status, Obstacle>> = {
  untrusted: ["Fanlane starts only in a trusted workspace.", "Manage Workspace Trust", "workbench.trust.manage"],
  folderless: ["Fanlane needs an open folder.", "Open Folder", "vscode.openFolder"],
  missing: ["Fanlane needs its server, the fanlane program.", "Install the Server", "fanlane.server.install"],
  stopped: ["The fanlane server could not be started.", "Show Server Log", "fanlane.server.log"],
};

function obstacleOf(status: Status): Obstacle | undefined {
  if (status !== "missing" || !configuredPath()) return OBSTACLES[status];
  const message = `The setting fanlane.serverPath names no program: ${configuredPath()}. Correct it, or empty it.`;
  return [message, "Open the Setting", "workbench.action.openSettings", "fanlane.serverPath"];
}

async function offer([message, button, command, ...args]: Obstacle): Promise<void> {
  if (await vscode.window.showWarningMessage(plain(message), button)) {
    await vscode.commands.executeCommand(command, ...args);
  }
}

/** Waits for what the user does about an obstacle, so that what they had asked for goes on once the server runs. */
export async function ensureRunning(server: Server): Promise<boolean> {
  if ((await server.settled()) !== "running") await server.restart();
  const obstacle = obstacleOf(server.status);
  if (obstacle) await offer(obstacle);
  return (await server.settled()) === "running";
}

export function superviseServer(server: Server, context: vscode.ExtensionContext): vscode.Disposable[] {
  const installer = new Installer(context, server.log);
  let installing: Promise<void> | undefined;

  async function install(): Promise<void> {
    const program = locate(configuredPath());
    const isWanted = program ? await installer.isOutdated(program) : !configuredPath();
    try {
      if (isWanted && !(await installer.install())) return;
    } catch (error) {
      void offer([`The server was not installed. ${messageOf(error)}`, "Try Again", "fanlane.server.install"]);
      return;
    }
    if (isWanted || server.status !== "running") await server.restart();
    const obstacle = obstacleOf(server.status);
    if (obstacle) void offer(obstacle);
    else void vscode.window.showInformationMessage(plain(`The server is installed: ${locate(configuredPath()) ?? ""}`));
  }

  void server.restart().then(async () => {
    if (!(await installer.isOutdated(locate(configuredPath())))) return;
    const message = "This release of Fanlane comes with another server. Update it when no lane is running.";
    await offer([message, "Update the Server", "fanlane.server.install"]);
  });
  return [
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("fanlane.serverPath")) void server.restart();
    }),
    // Another window, or a terminal, may have installed it.
    vscode.window.onDidChangeWindowState(({ focused }) => {
      if (focused && server.status === "missing" && !installing) void server.restart();
    }),
    vscode.commands.registerCommand("fanlane.server.restart", async () => {
      if (server.status === "running") await server.restart();
      void ensureRunning(server);
    }),
    vscode.commands.registerCommand("fanlane.server.log", () => server.log.show()),
    vscode.commands.registerCommand(
      "fanlane.server.install",
      () => (installing ??= install().finally(() => (installing = undefined))),
    ),
  ];
}
