/**
 * The tree of runs and their lanes. The row of a lane at work, and that of its run, hold nothing that changes
 * meanwhile, so they are never redrawn under a click. All that ticks is in a row below, which has no buttons.
 */

import { basename } from "node:path";
import * as vscode from "vscode";
import { agentOf, counted, isActive, isPaused, STANDINGS, type Tone, tone } from "../labels";
import type { Lane, RunView } from "../protocol";
import { type Row, Rows } from "./rows";
import type { Runs } from "./runs";

const ICONS: Record<Tone, [icon: string, color: string]> = {
  waiting: ["clock", "descriptionForeground"],
  working: ["loading~spin", "charts.blue"],
  blocked: ["question", "list.warningForeground"],
  best: ["star-full", "charts.green"],
  good: ["pass", "charts.green"],
  unjudged: ["diff", "foreground"],
  unchanged: ["dash", "descriptionForeground"],
  doubtful: ["warning", "list.warningForeground"],
  bad: ["error", "testing.iconFailed"],
  stopped: ["circle-slash", "descriptionForeground"],
};

const { Expanded, Collapsed, None } = vscode.TreeItemCollapsibleState;

export function showRunsTree(runs: Runs): vscode.Disposable[] {
  const rows = new Rows();
  const tree = vscode.window.createTreeView("fanlane.runs", { treeDataProvider: rows });
  /** A lane keeps its second row until no lane is at work, or the rows below would move from under the pointer. */
  const watched = new Set<string>();
  const drawing = runs.onChange(() => {
    const active = runs.all().flatMap(({ run }) => run.lanes.filter(isActive).map(({ id }) => `${run.id}/${id}`));
    if (!active.length) watched.clear();
    for (const id of active) watched.add(id);
    rows.show(runs.all().flatMap((view, index) => rowsOf(view, index === 0, watched)));
    const value = runs.all().flatMap(({ run }) => run.lanes.filter((lane) => lane.state === "blocked")).length;
    tree.badge = { value, tooltip: value ? `${counted(value, "lane")} waiting for you` : "" };
  });
  return [tree, rows, drawing];
}

function rowsOf(view: RunView, newest: boolean, watched: Set<string>): Row[] {
  const { id: run, lanes } = view.run;
  return [
    { id: run, parent: undefined, subject: { run }, item: runItem(view, newest), opens: "fanlane.show" },
    ...lanes.flatMap((lane) => {
      const [id, opening] = [`${run}/${lane.id}`, { subject: { run, lane: lane.id }, opens: "fanlane.lane.log" }];
      const row = { ...opening, id, parent: run, item: laneItem(lane, watched.has(id)) };
      return watched.has(id) ? [row, { ...opening, id: `${id}/now`, parent: id, item: activityItem(lane) }] : [row];
    }),
  ];
}

function runItem({ run, title }: RunView, newest: boolean): vscode.TreeItem {
  const severalFolders = (vscode.workspace.workspaceFolders?.length ?? 0) > 1;
  const isAtWork = run.lanes.some(isActive);
  const summary = isAtWork ? "running" : run.summary;
  return {
    label: title,
    description: severalFolders ? `${basename(run.project)} · ${summary}` : summary,
    tooltip: [run.task, summary, ...(isAtWork ? [] : run.notes)].join("\n"),
    collapsibleState: newest || run.state === "running" ? Expanded : Collapsed,
    contextValue: isAtWork ? "run active changed" : `run ended ${changed(run.lanes)}`,
  };
}

function laneItem(lane: Lane, isWatched: boolean): vscode.TreeItem {
  const [icon, color] = isPaused(lane) ? ["debug-pause", "list.warningForeground"] : ICONS[tone(lane)];
  const name = `${lane.id} ${agentOf(lane)}`;
  const state = isPaused(lane) ? lane.headline_parts[0]?.text : lane.state;
  const description = tone(lane) === "working" ? "running" : isActive(lane) ? state : lane.headline;
  const standing = lane.standing && !isActive(lane) ? [STANDINGS[lane.standing]] : [];
  const more = isActive(lane) ? [] : [lane.headline, standing, lane.check?.summary ?? [], lane.notes].flat();
  return {
    label: `${lane.id} ${lane.name}`,
    description,
    tooltip: [`${name} on ${lane.provider}`, ...more].join("\n"),
    accessibilityInformation: { label: [`Lane ${name}`, ...standing, description].join(", ") },
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(color)),
    collapsibleState: isWatched ? Expanded : None,
    // The words by which package.json picks a row's menu.
    contextValue: isActive(lane)
      ? `lane active ${lane.question ? "asking" : ""} ${lane.control ? `browser-${lane.control}` : ""}`
      : `lane ended ${changed([lane])}`,
  };
}

function activityItem(lane: Lane): vscode.TreeItem {
  const parts = lane.headline_parts.map(({ text }) => text).slice(lane.state === "running" ? 1 : 0);
  const description = isActive(lane) ? parts.join(" · ") : (lane.summary.split("\n")[0] ?? "") || (parts.at(-1) ?? "");
  return {
    label: "",
    description,
    tooltip: description,
    accessibilityInformation: { label: `Latest of ${lane.id}: ${description}` },
  };
}

function changed(lanes: Lane[]): string {
  return lanes.some((lane) => lane.files > 0) ? "changed" : "";
}
