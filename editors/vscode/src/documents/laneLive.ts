/** Says that a diff in sight is that of a lane at work. A tab's title is fixed when it opens, so it cannot always. */

import * as vscode from "vscode";
import type { Compared, LaneListings } from "./laneListings";

export const NOT_YET = "This diff is live. You can accept when the lane's turn ends.";

export interface InSight {
  compared: Compared;
  /** Its tab lists other files than the lane has changed by now. */
  isBehind: boolean;
}

export function showLiveStatus(listings: LaneListings, inSight: () => InSight[]): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem("live", vscode.StatusBarAlignment.Left, 1.95);
  item.name = "Fanlane Live Diff";
  function draw(): void {
    const shown = inSight();
    const isLive = shown.some(({ compared }) => listings.known(compared)?.live);
    const parts = [
      isLive && "Live diff",
      shown.some(({ isBehind }) => isBehind) && "Click in the diff to update its files",
    ];
    const text = parts.filter(Boolean).join(" · ");
    item.text = `$(pulse) ${text}`;
    item.tooltip = isLive ? NOT_YET : undefined;
    if (text) item.show();
    else item.hide();
  }
  return [
    item,
    listings.onChange(draw),
    vscode.window.tabGroups.onDidChangeTabs(draw),
    vscode.window.tabGroups.onDidChangeTabGroups(draw),
  ];
}
