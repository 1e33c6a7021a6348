/** The tree of runs and their lanes. */

import { basename } from "node:path";
import * as vscode from "vscode";
import { agentOf, counted, isActive, type Tone, tone } from "../labels";
import type { Lane, RunView } from "../protocol";
import type { Runs, Subject } from "./runs";

const ICONS: Record<Tone, [icon: string, color: string]> = {
  waiting: ["clock", "descriptionForeground"],
  working: ["loading~spin", "charts.blue"],
  blocked: ["question", "list.warningForeground"],
  good: ["pass", "charts.green"],
  bad: ["error", "testing.iconFailed"],
  stopped: ["circle-slash", "descriptionForeground"],
};

export function showRunsTree(runs: Runs): vscode.Disposable[] {
  const tree = vscode.window.createTreeView<Subject>("fanlane.runs", {
    treeDataProvider: {
      onDidChangeTreeData: runs.onChange,
      getChildren: (parent) =>
        parent
          ? runs.view(parent.run)?.run.lanes.map(({ id }) => ({ run: parent.run, lane: id }))
          : runs.all().map(({ run }) => ({ run: run.id })),
      getTreeItem: (subject) => {
        const view = runs.view(subject.run);
        const lane = runs.lane(subject.run, subject.lane);
        if (lane) return laneItem(subject, lane);
        return view && !subject.lane ? runItem(view, runs.overview.runs[0] === subject.run) : {};
      },
    },
  });
  const badge = runs.onChange(() => {
    const value = runs.all().flatMap(({ run }) => run.lanes.filter((lane) => lane.state === "blocked")).length;
    tree.badge = { value, tooltip: `${counted(value, "lane")} waiting for you` };
  });
  return [tree, badge];
}

function runItem({ run, title }: RunView, newest: boolean): vscode.TreeItem {
  const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const severalFolders = (vscode.workspace.workspaceFolders?.length ?? 0) > 1;
  return {
    id: run.id,
    label: title,
    description: severalFolders ? `${basename(run.project)} · ${run.summary}` : run.summary,
    tooltip: [run.task, run.summary, ...run.notes].join("\n"),
    collapsibleState: newest || run.state === "running" ? Expanded : Collapsed,
    contextValue: `run ${traits(run.lanes)}`,
    command: { title: "Show lineage", command: "fanlane.show", arguments: [{ run: run.id }] },
  };
}

function laneItem(subject: Subject, lane: Lane): vscode.TreeItem {
  const [icon, color] = ICONS[tone(lane)];
  const label = `${lane.id} ${agentOf(lane)}`;
  return {
    id: `${subject.run}/${lane.id}`,
    label,
    description: lane.headline,
    tooltip: [`${label} on ${lane.provider}`, lane.headline, lane.check?.summary ?? [], lane.notes].flat().join("\n"),
    accessibilityInformation: { label: `Lane ${label}, ${lane.headline}` },
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(color)),
    contextValue: `lane ${traits([lane])}`,
    command: { title: "Show transcript", command: "fanlane.lane.log", arguments: [subject] },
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
