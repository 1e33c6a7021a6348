/** The Review view: the lane in view, and what is left to decide. It follows the cursor. */

import * as vscode from "vscode";
import type { Actions } from "../actions/actions";
import type { Reading } from "../documents/reading";
import type { ReviewState } from "../protocol";
import type { Review } from "./review";
import { type Row, rowsOf } from "./rows";
import type { Surfaces } from "./surface";

/** The list waits this long before it follows, so that a run of keys moves it once. */
const FOLLOW_MS = 80;
const SUMMARY_CHARACTERS = 280;

export function showReviewTree(review: Review, surfaces: Surfaces, actions: Actions, reading: Reading) {
  // A row is known by its id, so a button on it names the very hunk that it showed.
  let rows = new Map<string, Row>();
  let drawn = "";
  let following: NodeJS.Timeout | undefined;
  const changed = new vscode.EventEmitter<void>();
  const tree = vscode.window.createTreeView<string>("fanlane.hunks", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: (parent) => [...rows].flatMap(([id, row]) => (row.parent === parent ? id : [])),
      getParent: (id) => rows.get(id)?.parent,
      getTreeItem: (id) => Object.assign({ id }, rows.get(id)?.item),
    },
  });

  function draw(): void {
    const { state } = review;
    tree.description = state.lane ? `lane ${state.lane}${state.alternatives ? " and alternatives" : ""}` : "all lanes";
    tree.message = state.open ? messageOf(state) : "";
    rows = new Map(rowsOf(review).map((row) => [row.id, row]));
    // VS Code drops a click on a row that it redraws, so most keystrokes should redraw none.
    const wanted = JSON.stringify([...rows.values()]);
    if (wanted !== drawn) changed.fire();
    drawn = wanted;
    follow();
  }

  /** With `opening`, it also brings the view up. The focus stays where it is. */
  function follow(opening = false): void {
    if (!opening && !tree.visible) return;
    clearTimeout(following);
    following = setTimeout(() => {
      const id = surfaces.current?.shown.id;
      // It fails for a row that has gone in the meantime.
      if (id && rows.has(id) && tree.selection[0] !== id) tree.reveal(id).then(undefined, () => undefined);
    }, FOLLOW_MS);
  }

  actions.afterEach(({ command }) => command === "fanlane.review" && review.state.run && follow(true));
  return [
    tree,
    review.onChange(draw),
    surfaces.onCurrent(() => follow()),
    tree.onDidChangeVisibility(() => follow()),
    actions.command("fanlane.review.about", () => {
      const { lane, headline, summary, about } = review.state;
      const text = [headline || summary, ...about.map(({ label, value }) => `${label}\n${value}`)].join("\n\n");
      const title = lane ? `About lane ${lane}` : "About the review";
      return reading.showText(title, text);
    }),
  ];
}

/** It is above the list, and wraps. */
function messageOf({ headline, about, summary }: ReviewState): string {
  const own = Array.from(about.find(({ label }) => label === "Summary")?.value.replace(/\s+/g, " ") ?? "");
  const quoted = own.slice(0, SUMMARY_CHARACTERS).join("") + (own.length > SUMMARY_CHARACTERS ? "…" : "");
  return headline ? headline + (quoted && ` — “${quoted}”`) : summary;
}
