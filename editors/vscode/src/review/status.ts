/** Tells the status bar, the menus and the key bindings how the review stands. */

import * as vscode from "vscode";
import { counted } from "../labels";
import type { Phrase } from "../protocol";
import { plain } from "../text";
import { positionOf } from "./offers";
import type { Review } from "./review";
import type { Surfaces } from "./surface";

const ICONS: Partial<Record<Phrase["tone"], string>> = {
  working: "loading~spin",
  good: "pass",
  bad: "error",
  warning: "warning",
};

function statusItem(id: string, name: string, priority: number, command?: string): vscode.StatusBarItem {
  return Object.assign(vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority), {
    name,
    command,
  });
}

function show(item: vscode.StatusBarItem, icon: string, text: string, tooltip: string, alarm?: "warning" | "error") {
  item.text = `$(${icon}) ${plain(text)}`;
  item.tooltip = tooltip;
  item.backgroundColor = alarm && new vscode.ThemeColor(`statusBarItem.${alarm}Background`);
  if (text) item.show();
  else item.hide();
}

export function showReviewStatus(review: Review, surfaces: Surfaces): vscode.Disposable[] {
  const items = {
    position: statusItem("review", "Fanlane Review", 1.9, "fanlane.hunk.next"),
    mix: statusItem("mix", "Fanlane Check", 1.8, "fanlane.run.check"),
    lacks: statusItem("lacks", "Fanlane Needs", 1.7, "fanlane.review.lacks"),
    notes: statusItem("notes", "Fanlane Notes", 1.6),
  };
  const told = new Map<string, string>();

  function drawPosition(): void {
    const { run, open, summary } = review.state;
    const { current } = surfaces;
    const position = current && positionOf(review, current);
    const text = [position, `${counted(open, "hunk")} left`].filter(Boolean).join(" · ");
    // A screen reader is told of a hunk once the keys apply to it.
    const isUp = current && surfaces.isSteady();
    items.position.accessibilityInformation = { label: isUp ? `Hunk ${position}, ${current.shown.label}` : text };
    show(items.position, "git-compare", run ? text : "", `${summary} Click for the next ${open ? "hunk" : "steps"}.`);
  }

  function drawRest(): void {
    const { run, mix, lacks, notes } = review.state;
    items.mix.command = { title: "Check", command: "fanlane.run.check", arguments: [{ run }] };
    const alarm = mix?.tone === "bad" ? "error" : undefined;
    show(
      items.mix,
      ICONS[mix?.tone ?? "plain"] ?? "beaker",
      mix?.text ?? "",
      "Click to run the check and see its output.",
      alarm,
    );
    const lacking = lacks.length ? `lacks ${counted(lacks.length, "hunk")}` : "";
    show(items.lacks, "link", lacking, lacks.map(({ message }) => message).join("\n"), "warning");
    show(items.notes, "info", notes[0] ?? "", notes.join("\n"), "warning");
  }

  function setContext(): void {
    const { run, lane } = review.state;
    const file = surfaces.cursor()?.file;
    const context = {
      reviewing: run !== null,
      reviewingLane: lane !== null,
      hunksHere: file !== undefined && review.places(file).length > 0,
      pathsWithHunks: review.files().map((uri) => uri.fsPath),
    };
    for (const [name, value] of Object.entries(context)) {
      if (told.get(name) === JSON.stringify(value)) continue;
      told.set(name, JSON.stringify(value));
      void vscode.commands.executeCommand("setContext", `fanlane.${name}`, value);
    }
  }

  return [
    ...Object.values(items),
    ...[drawPosition, drawRest, setContext].map((draw) => review.onChange(draw)),
    ...[drawPosition, setContext].map((draw) => surfaces.onCurrent(draw)),
    vscode.window.onDidChangeActiveTextEditor(setContext),
    vscode.window.tabGroups.onDidChangeTabs(setContext),
  ];
}
