import * as vscode from "vscode";

/** The URI of the workspace folder that the user means: the only one, the active file's, or one that they pick. */
export async function chooseFolder(): Promise<string | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const active = vscode.window.activeTextEditor?.document.uri;
  const evident = folders.length === 1 ? folders[0] : active && vscode.workspace.getWorkspaceFolder(active);
  return (evident ?? (await vscode.window.showWorkspaceFolderPick({ ignoreFocusOut: true })))?.uri.toString();
}
