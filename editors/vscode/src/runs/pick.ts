/** Asks which run or lane a command from the palette is for. */

import * as vscode from "vscode";
import type { RunView } from "../protocol";
import { plain } from "../text";
import { NO_RUN, type Runs, type Subject } from "./runs";
import { searchRuns } from "./search";

type Item = vscode.QuickPickItem & { subject?: Subject };

const SEARCH: Item = { label: "$(search) Search all runs…", alwaysShow: true };

export async function pickRun(runs: Runs): Promise<Subject | undefined> {
  const [latest, ...others] = runs.all();
  if (!latest) throw new Error(NO_RUN);
  return others.length ? searchRuns(runs) : { run: latest.run.id };
}

export async function pickLane(runs: Runs): Promise<Subject | undefined> {
  const views = runs.all();
  const chosen = await pickAmong(views, views.length > 1 ? [SEARCH] : []);
  if (chosen !== SEARCH) return chosen?.subject;
  const found = await searchRuns(runs);
  const view = found && runs.view(found.run);
  return view && (await pickAmong([view], []))?.subject;
}

async function pickAmong(views: RunView[], more: Item[]): Promise<Item | undefined> {
  // Each row names its run, as a heading between them would vanish when the user types.
  const items = views.flatMap(({ run, title }) =>
    run.lanes.map((lane) => ({
      label: plain(`${lane.id} ${lane.name}`),
      description: plain(lane.headline),
      detail: plain(title),
      subject: { run: run.id, lane: lane.id },
    })),
  );
  if (items.length === 0) throw new Error(NO_RUN);
  if (items.length === 1) return items[0];
  // A page gets the focus back a moment after the palette closes, which would close the picker too.
  const options = { placeHolder: "Which lane?", matchOnDescription: true, matchOnDetail: true, ignoreFocusOut: true };
  return vscode.window.showQuickPick([...items, ...more], options);
}
