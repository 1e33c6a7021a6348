/**
 * The commands `fanlane.SCOPE.ID` of package.json. Each performs the server's action of that id on a lane, a run or
 * the workspace; `more` lists all of them, so a new action needs no change here.
 */

import * as vscode from "vscode";
import type { ActionsParams } from "../protocol";
import { pickLane, pickRun } from "../runs/pick";
import type { Runs, Subject } from "../runs/runs";
import { chooseFolder } from "../server/folder";
import type { Server } from "../server/server";
import { plain } from "../text";
import { actionOf, type Actions, pointedAt } from "./actions";

interface Manifest {
  contributes: { commands: { command: string; title: string }[] };
}

export function registerMenus(
  extension: vscode.Extension<unknown>,
  server: Server,
  runs: Runs,
  actions: Actions,
): vscode.Disposable[] {
  async function scopeOf(scope: string, given?: Partial<Subject>): Promise<ActionsParams | undefined> {
    if (scope === "lane") return given?.lane ? { run: given.run, lane: given.lane } : pickLane(runs);
    if (scope === "run") return given?.run ? { run: given.run } : pickRun(runs);
    const folder = await chooseFolder();
    return folder ? { folder } : undefined;
  }

  return (extension.packageJSON as Manifest).contributes.commands.flatMap(({ command, title }) => {
    const [, scope, id] = /^fanlane\.(lane|run|workspace)\.(.+)$/.exec(command) ?? [];
    if (!scope) return [];
    return actions.command(command, async (...passed: (Partial<Subject> | undefined)[]) => {
      // The buttons in a view's title pass its focused row, if it has one.
      const params = await scopeOf(scope, scope === "workspace" ? undefined : pointedAt(passed));
      if (!params) return;
      // The server offers this only after a commit, as it would have to ask git for each menu.
      if (id === "pull-request") return actions.perform(actionOf("fanlane.pullRequest", params));
      const { actions: menu, title: about } = await server.call("fanlane.actions", params);
      const find = (wanted?: string) => menu.find((offered) => offered.id === wanted);
      // Where only one lane has hunks, to review it is to review all.
      const action = find(id) ?? (id === "review-all" ? find("review") : undefined);
      if (action) await actions.perform(action);
      else await actions.choose(menu, id === "more" ? title : `"${title}" does not apply now. These do:`, plain(about));
    });
  });
}
