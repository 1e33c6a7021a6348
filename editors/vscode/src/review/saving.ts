/** Saves the files that hold an accept. */

import * as vscode from "vscode";
import type { Runs } from "../runs/runs";
import type { Server } from "../server/server";
import type { Review } from "./review";

/** By document, as a file that was edited while it had no tab may have none yet. */
export async function save(files: vscode.Uri[]): Promise<void> {
  for (const uri of files) {
    const document = await vscode.workspace.openTextDocument(uri);
    if (document.isDirty && !(await document.save())) {
      throw new Error(`${vscode.workspace.asRelativePath(uri)} could not be saved. Open it and save it to see why.`);
    }
  }
}

/** A commit takes only what is saved. A lane can be accepted with no review, so its hunks are looked at too. */
export async function saveAccepted(server: Server, runs: Runs, review: Review, run: string): Promise<void> {
  const dirty = vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty).map(({ uri }) => uri);
  if (!dirty.length) return;
  const lanes = runs.view(run)?.run.lanes.filter(({ files }) => files > 0) ?? [];
  const changes = await Promise.all(lanes.map(({ id }) => server.call("fanlane.changes", { run, lane: id })));
  const files = changes
    .flatMap((each) => each.files)
    .filter(({ hunks }) => hunks.some((it) => it.state === "accepted"));
  const holding = [...files.map(({ uri }) => uri), ...(review.state.run === run ? review.state.unsaved : [])];
  const wanted = new Set(holding.map((uri) => vscode.Uri.parse(uri).toString()));
  await save(dirty.filter((uri) => wanted.has(uri.toString())));
}
