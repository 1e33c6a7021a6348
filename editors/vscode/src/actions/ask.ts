/** The questions that come before an action. */

import * as vscode from "vscode";
import type { TextPage } from "../pages/textPage";
import type { Action, Input, Reply } from "../protocol";
import { plain } from "../text";

const PREVIEW_LINES = 20;

export async function ask(action: Action, input: Input, textPage: TextPage): Promise<string | undefined> {
  const title = plain(action.title);
  switch (input.kind) {
    case "text":
      return textPage.ask(action, input);
    case "line":
      if (input.options.length) return pickOrType(input);
      return vscode.window.showInputBox({ title, prompt: plain(input.prompt), ignoreFocusOut: true });
    case "choice": {
      const items = input.options.map((option) => ({ label: plain(option), option }));
      const options = { title: plain(input.prompt), placeHolder: title, ignoreFocusOut: true };
      return (await vscode.window.showQuickPick(items, options))?.option;
    }
    case "file":
      return (await vscode.window.showOpenDialog({ title: plain(input.prompt) }))?.[0]?.fsPath;
  }
}

function pickOrType({ prompt, options }: Input): Promise<string | undefined> {
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { answer: string }>();
  const offer = (typed: string) => {
    const answers = new Set(typed ? [...options, typed] : options);
    picker.items = [...answers].map((answer) => ({ label: plain(answer), answer, alwaysShow: answer === typed }));
  };
  Object.assign(picker, { title: plain(prompt), placeholder: "Choose an answer, or type one", ignoreFocusOut: true });
  offer("");
  picker.onDidChangeValue(offer);
  picker.show();
  return new Promise<string | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]?.answer));
    picker.onDidHide(() => resolve(undefined));
  }).finally(() => picker.dispose());
}

/** `detail` is listed below the actions, to be read. */
export async function pickAction(actions: Action[], placeHolder: string, detail: string[] = []) {
  const items: (vscode.QuickPickItem & { action?: Action })[] = [
    ...actions.map((action) => ({ label: plain(action.title), action })),
    { label: "", kind: vscode.QuickPickItemKind.Separator },
    ...detail.filter(Boolean).map((line) => ({ label: "", description: plain(line) })),
  ];
  return (await vscode.window.showQuickPick(items, { placeHolder, ignoreFocusOut: true }))?.action;
}

export async function agree(action: Action, { message, lines }: Reply): Promise<boolean> {
  const yes = plain(action.title);
  // A dialog cannot scroll, so a long list goes where it can.
  if (lines.length > PREVIEW_LINES) {
    const items = [
      { label: `$(check) ${yes}` },
      { label: "", kind: vscode.QuickPickItemKind.Separator },
      ...lines.map((line) => ({ label: "", description: plain(line) })),
    ];
    const chosen = await vscode.window.showQuickPick(items, { title: plain(message), ignoreFocusOut: true });
    return chosen === items[0];
  }
  const options = { modal: true, detail: lines.join("\n") };
  return (await vscode.window.showInformationMessage(plain(message), options, yes)) === yes;
}
