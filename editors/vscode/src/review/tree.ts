/** The list of what is left to review: files, and the places in each. */

import { posix } from "node:path";
import * as vscode from "vscode";
import { counted } from "../labels";
import type { Place, Review } from "./review";

export function showReviewTree(review: Review): vscode.Disposable[] {
  const tree = vscode.window.createTreeView<vscode.Uri | Place>("fanlane.hunks", {
    treeDataProvider: {
      onDidChangeTreeData: review.onChange,
      getChildren: (parent) => (parent instanceof vscode.Uri ? review.places(parent) : review.files()),
      getTreeItem: (node) => (node instanceof vscode.Uri ? fileItem(node, review.places(node)) : placeItem(node)),
    },
  });
  return [tree, review.onChange(() => (tree.message = review.state.open ? review.state.summary : ""))];
}

function fileItem(uri: vscode.Uri, places: Place[]): vscode.TreeItem {
  const folder = posix.dirname(places[0]?.file.path ?? "");
  return {
    id: uri.toString(),
    resourceUri: uri,
    iconPath: vscode.ThemeIcon.File,
    description: folder === "." ? undefined : folder,
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    contextValue: "file",
  };
}

function placeItem(place: Place): vscode.TreeItem {
  const { shown, alternatives } = place;
  const others = alternatives.length > 1 ? [counted(alternatives.length, "alternative")] : [];
  const [icon, color] = iconOf(place);
  const label = shown.kind === "file" ? "Whole file" : place.file.exists ? `Line ${shown.start + 1}` : "Lines";
  return {
    id: place.key,
    label,
    description: [shown.label, ...others].join(" · "),
    tooltip: shown.label,
    accessibilityInformation: { label: `${place.file.path}, ${label}, ${shown.label}` },
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(color)),
    contextValue: others.length ? "hunk-with-alternatives" : "hunk",
    command: { title: "Show", command: "fanlane.hunk.reveal", arguments: [place] },
  };
}

function iconOf({ shown, file, folded }: Place): [icon: string, color: string] {
  if (folded) return ["fold", "descriptionForeground"];
  if (shown.state === "conflict" || shown.flags.length) return ["warning", "list.warningForeground"];
  const inline = shown.kind === "lines";
  if (inline ? shown.start === shown.end : !file.exists) return ["diff-added", "charts.green"];
  if (inline && !shown.added.length) return ["diff-removed", "charts.red"];
  return ["diff-modified", "charts.blue"];
}
