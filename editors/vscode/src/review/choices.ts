/** The lists from which the user picks: a hunk's actions, some of its lines, and what it needs. */

import * as vscode from "vscode";
import type { Action } from "../protocol";
import { plain } from "../text";
import { namesOf, positionOf } from "./offers";
import type { Place, Review } from "./review";
import type { Cursor } from "./surface";

const separator = (label: string) => ({ label, kind: vscode.QuickPickItemKind.Separator });

/** Returns one of the server's actions, or the name of one of the extension's own commands for a hunk. */
export async function pickHunkAction(review: Review, place: Place, offered: Action[]) {
  const { shown, alternatives } = place;
  const hasLines = shown.kind === "lines";
  const own: [applies: boolean, label: string, name: string][] = [
    [true, "Comment on it", "comment"],
    [hasLines || (shown.file_action === "create" && shown.shown_as === "text"), "Edit it, then accept", "edit"],
    [hasLines && shown.added.length + shown.end - shown.start > 1, "Accept some of its lines", "acceptLines"],
    [review.openLinks(place).length > 0, "Go to what it needs", "goToNeed"],
    [alternatives.length > 1 || shown.hidden_alternatives > 0, "Show the next alternative", "cycle"],
  ];
  const items: (vscode.QuickPickItem & { choice?: Action | string })[] = [
    ...offered.map((action) => ({ label: plain(action.title), choice: action })),
    separator(""),
    ...own.flatMap(([applies, label, choice]) => (applies ? { label, choice } : [])),
    separator("what the accepted hunks lack"),
    ...review.state.lacks.map(({ action, message }) => ({
      label: plain(action.title),
      description: plain(message),
      choice: action,
    })),
  ];
  const placeHolder = plain(`Hunk ${positionOf(review, place)}, from ${shown.label}`);
  return (await vscode.window.showQuickPick(items, { placeHolder, ignoreFocusOut: true }))?.choice;
}

/** For where they cannot be selected: the new lines in a box are no part of an editor. */
export async function pickLines({ shown, uri }: Place): Promise<Cursor["selected"]> {
  if (shown.kind !== "lines") throw new Error("This hunk is a whole file. Edit it before accepting instead.");
  const document = await vscode.workspace.openTextDocument(uri);
  const old = Array.from({ length: shown.end - shown.start }, (_, index) => document.lineAt(shown.start + index).text);
  const itemsOf = (sign: string, lines: string[]) =>
    lines.map((line, index) => ({ label: plain(`${sign} ${line}`), sign, index }));
  const chosen = await vscode.window.showQuickPick([...itemsOf("−", old), ...itemsOf("+", shown.added)], {
    title: "Tick the old lines that go and the new lines that come",
    placeHolder: "Arrow keys and Space tick, Enter accepts",
    canPickMany: true,
    ignoreFocusOut: true,
  });
  if (!chosen?.length) return undefined;
  const ticked = (side: string) => chosen.flatMap(({ sign, index }) => (sign === side ? index : []));
  return { removed: ticked("−"), added: ticked("+") };
}

export async function pickNeed(review: Review, place: Place): Promise<string | undefined> {
  const items = review.openLinks(place).map((link) => ({
    label: plain(namesOf(review, link).join(", ")),
    description: plain(link.path),
    hunk: link.hunk,
  }));
  if (!items.length) throw new Error("This hunk needs no other that is still open.");
  return (items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { placeHolder: "It needs" }))?.hunk;
}
