/** The commands `fanlane.attach.*`, which attach from wherever the user is to the message that they are writing. */

import * as vscode from "vscode";
import type { Actions } from "../actions/actions";
import type { Runs } from "../runs/runs";
import { plain } from "../text";
import type { Boxes } from "./boxes";
import { type Attached, failureOf, fileAt, problemsIn, selectionsOf, terminalSelection } from "./sources";

const FOLLOWED_RUNS = 3;

/** What the menus of a test's message pass. That of a test passes the test. */
interface Failure {
  test?: vscode.TestItem;
  message: vscode.TestMessage;
}

export function registerAttaching(boxes: Boxes, runs: Runs, actions: Actions): vscode.Disposable[] {
  async function openBox(): Promise<void> {
    const replies = runs
      .all()
      .slice(0, FOLLOWED_RUNS)
      .flatMap(({ run, title }) =>
        run.lanes.map((lane) => ({
          label: plain(`A reply to lane ${lane.id} ${lane.name}`),
          description: plain(title),
          command: ["fanlane.lane.conversation", { run: run.id, lane: lane.id }] as const,
        })),
      );
    const fresh = { label: "A new run", command: ["fanlane.start", { withoutSelection: true }] as const };
    const options = { placeHolder: "Attach it to what?", matchOnDescription: true, ignoreFocusOut: true };
    const chosen = replies.length ? await vscode.window.showQuickPick([fresh, ...replies], options) : fresh;
    if (chosen) await vscode.commands.executeCommand(chosen.command[0], chosen.command[1]);
  }

  /** The focus stays, so that several things can be gathered one after the other. */
  async function attach(all: Attached[], lacking: string): Promise<void> {
    if (!all.length) throw new Error(lacking);
    const wasOpen = boxes.latest() !== undefined;
    if (!wasOpen) await openBox();
    const box = boxes.latest();
    if (!box) return;
    box.draft.attach(all);
    const { panel } = box.host;
    if (!wasOpen || panel.visible) return;
    const message = plain(`Attached ${all.map(({ label }) => label).join("; ")} to “${panel.title}”.`);
    void vscode.window
      .showInformationMessage(message, "Show")
      .then((show) => show && actions.attempt(() => panel.reveal()));
  }

  const active = () => vscode.window.activeTextEditor?.document.uri;
  const commands = {
    selection: () => attach(selectionsOf(vscode.window.activeTextEditor), "Select the lines to attach first."),
    // The explorer passes the file that was clicked, and then all that are selected.
    file: (clicked?: vscode.Uri, all?: unknown) => {
      const uris = Array.isArray(all) && all.length ? (all as vscode.Uri[]) : [clicked ?? active() ?? []].flat();
      return attach(uris.map(fileAt), "Open the file to attach first.");
    },
    problems: () => {
      const here = active() ? problemsIn(active()) : [];
      return attach(here.length ? here : problemsIn(), "There is no error or warning to attach.");
    },
    terminal: async () => attach([await terminalSelection()], ""),
    test: (given: Failure | vscode.TestItem) =>
      attach(["message" in given ? failureOf(given.test, given.message) : failureOf(given)], ""),
  };
  return Object.entries(commands).map(([name, run]) => actions.command(`fanlane.attach.${name}`, run));
}
