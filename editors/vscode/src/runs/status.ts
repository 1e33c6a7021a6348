/** The status bar's summary of the runs. */

import * as vscode from "vscode";
import type { Overview } from "../protocol";
import type { Server } from "../server/server";
import { plain } from "../text";
import type { Runs } from "./runs";

const ICONS: Record<Overview["level"], string> = {
  idle: "type-hierarchy-sub",
  working: "loading~spin",
  blocked: "question",
  ready: "type-hierarchy-sub",
};

export function showStatus(server: Server, runs: Runs): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem("runs", vscode.StatusBarAlignment.Left, 2);
  item.name = "Fanlane Runs";
  const draw = () => {
    const { status, level } = runs.overview;
    item.text = `$(${ICONS[level]}) ${plain(status) || "Fanlane"}`;
    item.tooltip = status ? "Fanlane: show lineage and comparison" : "Fanlane: new run";
    item.command = status ? { title: "Show", command: "fanlane.show", arguments: [pressing(runs)] } : "fanlane.start";
    item.backgroundColor = level === "blocked" ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    if (server.status === "running") item.show();
    else item.hide();
  };
  return [item, runs.onChange(draw), server.onStatus(draw)];
}

function pressing(runs: Runs) {
  const blocked = runs.all().find(({ run }) => run.lanes.some((lane) => lane.state === "blocked"));
  return { run: blocked?.run.id ?? runs.overview.runs[0] };
}
