/** Review in VS Code's own diff editors and previews. */

import * as vscode from "vscode";
import type { Actions } from "../actions/actions";
import type { Review } from "../review/review";
import type { Surfaces } from "../review/surface";
import type { Server } from "../server/server";
import { DiffStyle } from "./diffStyle";
import { drawProposals } from "./drawing";
import { PROPOSAL, type Proposals } from "./proposals";
import { Sides } from "./sides";
import { closeEarlier, uriOf } from "./tabs";
import { WholeFiles } from "./wholeFiles";

export function registerDiffs(
  server: Server,
  review: Review,
  surfaces: Surfaces,
  actions: Actions,
  proposals: Proposals,
  state: vscode.Memento,
): vscode.Disposable[] {
  const onOpened = (): Promise<void> => closeEarlier((tab) => uriOf(tab)?.scheme === PROPOSAL || wholeFiles.owns(tab));
  const sides = new Sides(server);
  const diffStyle = new DiffStyle(review, proposals, onOpened);
  const wholeFiles = new WholeFiles(review, sides, onOpened, state);
  surfaces.add(wholeFiles, diffStyle);
  actions.afterEach(({ command }) => ["fanlane.review", "fanlane.discard"].includes(command) && surfaces.tidy());

  return [
    ...proposals.register(),
    proposals.onChange(() => surfaces.follow()),
    ...drawProposals(review, surfaces, proposals),
    ...sides.register(),
    ...wholeFiles.register(),
    actions.command("fanlane.tab.goToFile", () => diffStyle.goToFile()),
    // The editor's own would offer to save the read-only side, with all its open hunks, over the user's file.
    actions.command("fanlane.tab.save", async () => {
      const file = surfaces.cursor()?.file.toString();
      const document = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === file);
      if (document?.isDirty) await document.save();
    }),
    actions.command("fanlane.tab.asText", () => {
      const place = wholeFiles.cursor()?.place;
      return place && wholeFiles.revealAsText(place);
    }),
  ];
}
