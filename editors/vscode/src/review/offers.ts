/** What is said about a hunk and offered for it, the same in every way of showing it. */

import * as vscode from "vscode";
import { counted } from "../labels";
import type { Link } from "../protocol";
import { plain } from "../text";
import type { Place, Review } from "./review";

const NAMES_SHOWN = 3;

/** Such as "7 of 54". */
export function positionOf(review: Review, { shown }: Place): string {
  return `${shown.number} of ${review.state.total}`;
}

/** A hunk can be needed for no name, as when the two make one block. */
export function namesOf(review: Review, { names, hunk }: Link): string[] {
  return names.length ? names : [`hunk ${review.showing(hunk)?.shown.number ?? hunk}`];
}

/** Such as "needs retry, Timeout". Empty once none of what it needs is open. */
export function needsOf(review: Review, place: Place): string {
  const names = [...new Set(review.openLinks(place).flatMap((link) => namesOf(review, link)))];
  const rest = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "";
  return names.length ? `needs ${names.slice(0, NAMES_SHOWN).join(", ")}${rest}` : "";
}

/** The commands for a place. Each names the hunk, so that two lenses a line apart cannot be confused. */
export function offersOf(review: Review, place: Place): vscode.Command[] {
  const { shown, alternatives } = place;
  const offer = (title: string, name: string, tooltip: string): vscode.Command => ({
    title: title.replace(") ", ")\u00a0"),
    command: `fanlane.hunk.${name}`,
    tooltip,
    arguments: [place],
  });
  if (place.folded) {
    const both = shown.can_keep_both ? ", to keep both" : "";
    return [
      offer(`$(unfold) Show ${counted(alternatives.length, "other proposal")}${both}`, "cycle", shown.reason),
      offer("$(close) Dismiss", "reject", "Reject what the other lanes propose here"),
    ];
  }
  const needs = needsOf(review, place);
  const others =
    alternatives.length > 1 ? `Alternative ${alternatives.indexOf(shown) + 1} of ${alternatives.length}` : "";
  const hidden = shown.hidden_alternatives ? counted(shown.hidden_alternatives, "alternative") : "";
  return [
    offer(`$(check) Accept ${positionOf(review, place)}`, "accept", "Accept this hunk"),
    needs && offer("$(check-all) With its needs", "acceptWithNeeds", "Accept it with all that it needs"),
    offer("$(close) Reject", "reject", "Reject this hunk"),
    offer("$(comment) Comment", "comment", "Tell the agent what should change here"),
    (others || hidden) && offer(`$(arrow-swap) ${others || hidden}`, "cycle", "Show the next alternative"),
    shown.can_keep_both && offer("$(combine) Keep both", "keepBoth", "Accept it together with the other lane's lines"),
    needs && offer(`$(link) ${plain(needs)}`, "goToNeed", "Go to what it needs"),
    offer(`$(ellipsis) ${plain(shown.label)}`, "more", "Hunk actions"),
  ].filter((command) => typeof command === "object");
}

export function lensesOf(review: Review, place: Place, range: vscode.Range): vscode.CodeLens[] {
  return offersOf(review, place).map((command) => new vscode.CodeLens(range, command));
}
