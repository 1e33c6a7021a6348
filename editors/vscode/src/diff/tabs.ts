/** The tabs of a review. One is enough: each takes the place of the last. */

import * as vscode from "vscode";

/** A diff as text. Left to itself, VS Code would give a lane's notebook to the editor that runs its scripts. */
export async function openTextDiff(
  left: vscode.Uri,
  right: vscode.Uri,
  title: string,
  options: vscode.TextDocumentShowOptions = {},
): Promise<void> {
  await vscode.commands.executeCommand("vscode.diff", left, right, title, { ...options, override: true });
}

export function activeTab(): vscode.Tab | undefined {
  return vscode.window.tabGroups.activeTabGroup.activeTab;
}

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
}

/** Of a diff, that of its right side. VS Code gives none for a diff of images, or of several files. */
export function uriOf(tab: vscode.Tab | undefined): vscode.Uri | undefined {
  const input = tab?.input as { uri?: vscode.Uri; modified?: vscode.Uri } | undefined;
  return input?.modified ?? input?.uri;
}

/** What is left when previews are off, or the user has typed in one. Tabs that they pinned or put aside stay. */
export async function closeEarlier(isOfReview: (tab: vscode.Tab) => boolean): Promise<void> {
  const { tabs } = vscode.window.tabGroups.activeTabGroup;
  await close(tabs.filter((tab) => !tab.isActive && !tab.isPinned && isOfReview(tab)));
}

export async function close(tabs: vscode.Tab[]): Promise<void> {
  // One that has just been replaced cannot be found any more, which is as good.
  if (tabs.length) await vscode.window.tabGroups.close(tabs).then(undefined, () => false);
}
