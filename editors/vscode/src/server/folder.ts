import { sep } from "node:path";
import * as vscode from "vscode";

/** The URI of the workspace folder that the user means: the only one, the active file's, or one that they pick. */
export async function chooseFolder(): Promise<string | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const active = vscode.window.activeTextEditor?.document.uri;
  const evident = folders.length === 1 ? folders[0] : active && vscode.workspace.getWorkspaceFolder(active);
  return (evident ?? (await vscode.window.showWorkspaceFolderPick({ ignoreFocusOut: true })))?.uri.toString();
}

/** The URI of a workspace folder in this project. Without one, the server takes the first. */
export function folderOf(project: string | undefined): string | undefined {
  return vscode.workspace.workspaceFolders?.find(({ uri }) => project && isWithin(project, uri))?.uri.toString();
}

export function isWithin(project: string, { fsPath }: vscode.Uri): boolean {
  return (fsPath + sep).startsWith(project + sep);
}
