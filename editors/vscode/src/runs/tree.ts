/** The tree of runs and their lanes. */

import { basename } from "node:path";
import * as vscode from "vscode";
import { agentOf, counted, isActive, type Tone, tone } from "../labels";
import type { Lane, RunView } from "../protocol";
import { type Row, Rows } from "./rows";
import type { Runs } from "./runs";

const ICONS: Record<Tone, [icon: string, color: string]> = {
  waiting: ["clock", "descriptionForeground"],
  working: ["loading~spin", "charts.blue"],
  blocked: ["question", "list.warningForeground"],
  good: ["pass", "charts.green"],
  doubtful: ["warning", "list.warningForeground"],
  bad: ["error", "testing.iconFailed"],
  stopped: ["circle-slash", "descriptionForeground"],
};

export function showRunsTree(runs: Runs): vscode.Disposable[] {
  const rows = new Rows(() => runs.all().flatMap((view, index) => rowsOf(view, index === 0)));
  const tree = vscode.window.createTreeView("fanlane.runs", { treeDataProvider: rows });
  const drawing = runs.onChange(() => {
    rows.update();
    const value = runs.all().flatMap(({ run }) => run.lanes.filter((lane) => lane.state === "blocked")).length;
    tree.badge = { value, tooltip: value ? `${counted(value, "lane")} waiting for you` : "" };
  });
  return [tree, rows, drawing];
}

function rowsOf(view: RunView, newest: boolean): Row[] {
  const { id: run, lanes } = view.run;
  return [
    { subject: { run }, item: runItem(view, newest), opens: "fanlane.show", ticking: false },
    ...lanes.map((lane) => ({
      subject: { run, lane: lane.id },
      item: laneItem(lane),
      opens: "fanlane.lane.log",
      ticking: isActive(lane),
    })),
  ];
}

function runItem({ run, title }: RunView, newest: boolean): vscode.TreeItem {
  const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const severalFolders = (vscode.workspace.workspaceFolders?.length ?? 0) > 1;
  return {
    label: title,
    description: severalFolders ? `${basename(run.project)} · ${run.summary}` : run.summary,
    tooltip: [run.task, run.summary, ...run.notes].join("\n"),
    collapsibleState: newest || run.state === "running" ? Expanded : Collapsed,
    contextValue: `run ${traits(run.lanes)}`,
  };
}

function laneItem(lane: Lane): vscode.TreeItem {
  const [icon, color] = ICONS[tone(lane)];
  const label = `${lane.id} ${agentOf(lane)}`;
  return {
    label,
    description: lane.headline,
    tooltip: [`${label} on ${lane.provider}`, lane.headline, lane.check?.summary ?? [], lane.notes].flat().join("\n"),
    accessibilityInformation: { label: `Lane ${label}, ${lane.headline}` },
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(color)),
    contextValue: `lane ${traits([lane])}`,
  };
}

/** The words by which package.json picks a row's menu. */
function traits(lanes: Lane[]): string {
  return [
    lanes.some(isActive) ? "active" : "ended",
    lanes.some((lane) => lane.files > 0) ? "changed" : "",
    lanes.some((lane) => lane.question) ? "asking" : "",
  ].join(" ");
}
