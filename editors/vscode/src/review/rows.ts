/** The rows of the Review view. */

import { posix } from "node:path";
import * as vscode from "vscode";
import { counted } from "../labels";
import { needsOf } from "./offers";
import type { Place, Review } from "./review";

export interface Row {
  /** The id of the hunk that it shows, or its file's URI. */
  id: string;
  parent?: string;
  item: vscode.TreeItem;
}

export function rowsOf(review: Review): Row[] {
  return review.files().flatMap((uri): Row[] => {
    const places = review.places(uri);
    const [first] = places;
    if (!first) return [];
    const folder = posix.dirname(first.file.path).replace(/^\.$/, "");
    const file = { resourceUri: uri, iconPath: vscode.ThemeIcon.File };
    if (places.length === 1 && first.shown.kind === "file") {
      const description = joined(
        first.shown.is_new && "new",
        unneeded(first),
        folder,
        first.shown.sample || first.shown.label,
      );
      return [
        { id: first.shown.id, item: Object.assign(placeItem(review, first), file, { label: undefined, description }) },
      ];
    }
    const collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
    const parent = uri.toString();
    return [
      { id: parent, item: { ...file, description: folder, collapsibleState, contextValue: "file" } },
      ...places.map((place) => ({ id: place.shown.id, parent, item: placeItem(review, place) })),
    ];
  });
}

const joined = (...parts: (string | false)[]) => parts.filter(Boolean).join(" · ");

const unneeded = ({ shown }: Place) => shown.finding === "unneeded" && "no test needs it";

function placeItem(review: Review, place: Place): vscode.TreeItem {
  const { shown, alternatives, file } = place;
  const { lane } = review.state;
  const where = shown.kind === "file" ? "Whole file" : file.exists ? `Line ${shown.start + 1}` : "Lines";
  const change = shown.sample || shown.label;
  const whose = !shown.lanes.includes(lane ?? "") && `from ${shown.lanes.join(", ")}`;
  const others = alternatives.length > 1 && counted(alternatives.length, "alternative");
  const needs = needsOf(review, place);
  const [icon, color] = iconOf(place);
  const said = [shown.scope, shown.sample, shown.label, needs].filter(Boolean);
  return {
    // With its class in front, a method's name would leave no room for the change.
    label: marked(shown.scope.split(/\.|::/).at(-1) || change, shown.is_new),
    description: joined(unneeded(place), shown.scope && change, others, whose),
    tooltip: [`${shown.number}. ${where}`, ...said].join("\n"),
    accessibilityInformation: { label: [file.path, where, ...said].join(", ") },
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(color)),
    // The words by which package.json picks the buttons.
    contextValue: `hunk ${others || shown.hidden_alternatives ? "alternatives" : ""} ${needs && "needs"}`,
    command: { title: "Show", command: "fanlane.hunk.reveal", arguments: [shown.id] },
  };
}

/** In front, where a narrow view cannot cut it off. */
function marked(label: string, isNew: boolean): string | vscode.TreeItemLabel {
  return isNew ? { label: `new ${label}`, highlights: [[0, 3]] } : label;
}

function iconOf({ shown, file, folded }: Place): [icon: string, color: string] {
  if (folded) return ["fold", "descriptionForeground"];
  if (shown.state === "conflict" || shown.flags.length) return ["warning", "list.warningForeground"];
  if (shown.finding === "unneeded") return ["circle-large-outline", "charts.yellow"];
  const inline = shown.kind === "lines";
  if (inline ? shown.start === shown.end : !file.exists) return ["diff-added", "charts.green"];
  if (inline && !shown.added.length) return ["diff-removed", "charts.red"];
  return ["diff-modified", "charts.blue"];
}
