/** Asks which run or lane a command from the palette is for. */

import * as vscode from "vscode";
import { agentOf } from "../labels";
import { plain } from "../text";
import type { Runs, Subject } from "./runs";

export function pickRun(runs: Runs): Promise<Subject | undefined> {
  const items = runs
    .all()
    .map(({ run, title }) => ({ label: plain(title), description: plain(run.summary), subject: { run: run.id } }));
  return pick(items, "Which run?");
}

export function pickLane(runs: Runs): Promise<Subject | undefined> {
  const items = runs.all().flatMap(({ run, title }) => [
    { label: plain(title), kind: vscode.QuickPickItemKind.Separator },
    ...run.lanes.map((lane) => ({
      label: plain(`${lane.id} ${agentOf(lane)}`),
      description: plain(lane.headline),
      subject: { run: run.id, lane: lane.id },
    })),
  ]);
  return pick(items, "Which lane?");
}

async function pick(items: (vscode.QuickPickItem & { subject?: Subject })[], placeHolder: string) {
  const subjects = items.flatMap((item) => item.subject ?? []);
  if (subjects.length === 0) throw new Error("There is no run yet. Start one with Fanlane: New Run.");
  if (subjects.length === 1) return subjects[0];
  // A page gets the focus back a moment after the palette closes, which would close the picker too.
  const options = { placeHolder, matchOnDescription: true, ignoreFocusOut: true };
  return (await vscode.window.showQuickPick(items, options))?.subject;
}
