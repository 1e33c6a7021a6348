/** The questions that come before an action. */

import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import type { Action, Input, Reply, RunView } from "../protocol";
import { plain } from "../text";

const PREVIEW_LINES = 20;

/** 50 ms after a picker closes, a page takes the focus, even from a box that is just opening. A key must not land there. */
const FOCUS_MS = 200;

/** The other kinds have a page. */
type Short = Exclude<Input["kind"], "text" | "message">;

/** `view` is of the action's run, if it has one. Undefined means that the user has given up. */
export async function ask(
  action: Action,
  input: Input & { kind: Short },
  view: RunView | undefined,
): Promise<string | string[] | undefined> {
  const title = plain(withRun(action.title, view));
  switch (input.kind) {
    case "line":
      return input.options.length ? pickOrType(input, title) : type(input, title);
    case "secret":
      await setTimeout(FOCUS_MS);
      return type(input, title);
    case "lanes":
      return pickLanes(input, title, view);
    case "choice": {
      const items = input.options.map((option) => ({ label: plain(option), option }));
      const options = { title: plain(input.prompt), placeHolder: title, ignoreFocusOut: true };
      return (await vscode.window.showQuickPick(items, options))?.option;
    }
    case "file":
      return (await vscode.window.showOpenDialog({ title: plain(input.prompt) }))?.[0]?.fsPath;
  }
}

function withRun(title: string, view: RunView | undefined): string {
  return view ? `${title} · ${view.title}` : title;
}

function type({ kind, prompt, value, may_be_empty }: Input, title: string): Thenable<string | undefined> {
  const box = vscode.window.createInputBox();
  Object.assign(box, { title, prompt: plain(prompt), value, password: kind === "secret", ignoreFocusOut: true });
  box.onDidChangeValue(() => (box.validationMessage = undefined));
  box.show();
  return new Promise<string | undefined>((resolve) => {
    box.onDidAccept(() => {
      if (may_be_empty || box.value.trim()) resolve(box.value);
      else box.validationMessage = "This cannot be empty. Escape cancels.";
    });
    box.onDidHide(() => resolve(undefined));
  }).finally(() => box.dispose());
}

/** The answer is in the order of ticking, as the first lane can have a part of its own. */
function pickLanes({ prompt, options, may_be_empty }: Input, title: string, view: RunView | undefined) {
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { id: string }>();
  picker.items = options.map((id) => {
    const lane = view?.run.lanes.find((each) => each.id === id);
    return { id, label: plain(lane ? `${id} ${lane.name}` : id), description: plain(lane?.headline ?? "") };
  });
  Object.assign(picker, { title, placeholder: plain(prompt), canSelectMany: true, ignoreFocusOut: true });
  let ticked: string[] = [];
  picker.onDidChangeSelection((items) => {
    const now = items.map(({ id }) => id);
    ticked = [...new Set([...ticked.filter((id) => now.includes(id)), ...now])];
  });
  picker.show();
  return new Promise<string[] | undefined>((resolve) => {
    picker.onDidAccept(() => (ticked.length || may_be_empty) && resolve(ticked));
    picker.onDidHide(() => resolve(undefined));
  }).finally(() => picker.dispose());
}

function pickOrType({ prompt, options, value }: Input, title: string): Promise<string | undefined> {
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { answer: string }>();
  const offer = (typed: string) => {
    const answers = new Set(typed ? [...options, typed] : options);
    picker.items = [...answers].map((answer) => ({ label: plain(answer), answer, alwaysShow: answer === typed }));
  };
  Object.assign(picker, {
    title: plain(prompt),
    placeholder: `${title}: choose, or type`,
    value,
    ignoreFocusOut: true,
  });
  offer(value);
  picker.onDidChangeValue(offer);
  picker.show();
  return new Promise<string | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]?.answer));
    picker.onDidHide(() => resolve(undefined));
  }).finally(() => picker.dispose());
}

/** `detail` is listed below the actions, to be read. */
export async function pickAction(actions: Action[], placeHolder: string, detail: string[] = [], title?: string) {
  const items: (vscode.QuickPickItem & { action?: Action })[] = [
    ...actions.map((action) => ({ label: plain(action.title), action })),
    { label: "", kind: vscode.QuickPickItemKind.Separator },
    ...detail.filter(Boolean).map((line) => ({ label: "", description: plain(line) })),
  ];
  return (await vscode.window.showQuickPick(items, { title, placeHolder, ignoreFocusOut: true }))?.action;
}

export async function agree(action: Action, { message, lines }: Reply, view: RunView | undefined): Promise<boolean> {
  const yes = plain(action.title);
  // A dialog cannot scroll, so a long list goes where it can.
  if (lines.length > PREVIEW_LINES) {
    const items = [
      { label: `$(check) ${yes}` },
      { label: "", kind: vscode.QuickPickItemKind.Separator },
      ...lines.map((line) => ({ label: "", description: plain(line) })),
    ];
    const chosen = await vscode.window.showQuickPick(items, {
      title: plain(message),
      placeHolder: view && plain(view.title),
      ignoreFocusOut: true,
    });
    return chosen === items[0];
  }
  const options = { modal: true, detail: [view?.title ?? [], lines].flat().join("\n") };
  return (await vscode.window.showInformationMessage(plain(message), options, yes)) === yes;
}
