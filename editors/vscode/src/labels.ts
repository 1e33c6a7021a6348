/** Wording and icons that the tree and the pages share. */

import type { Lane } from "./protocol";

export type Tone =
  "waiting" | "working" | "blocked" | "best" | "good" | "unjudged" | "unchanged" | "doubtful" | "bad" | "stopped";

/** What an icon says, for a tooltip and a screen reader. */
export const STANDINGS: Record<NonNullable<Lane["standing"]>, string> = {
  pick: "the evidence favours it",
  passed: "it passed the tests",
  failed: "it failed the tests",
  unjudged: "the tests gave no verdict",
  unchanged: "it changed nothing",
};

const TONES: Record<Lane["state"], Tone> = {
  queued: "waiting",
  preparing: "working",
  running: "working",
  checking: "working",
  blocked: "blocked",
  done: "good",
  failed: "bad",
  timed_out: "bad",
  cancelled: "stopped",
  interrupted: "stopped",
};

export function isPaused(lane: Lane): boolean {
  return lane.state === "running" && (lane.control === "paused" || lane.control === "user");
}

export function tone(lane: Lane): Tone {
  if (isPaused(lane)) return "waiting";
  if (lane.state !== "done") return TONES[lane.state];
  if (lane.standing === "pick") return "best";
  if (lane.standing === "unchanged") return "unchanged";
  // The server colours the state by all that the tests say of the lane.
  const said = lane.headline_parts[0]?.tone;
  if (said === "bad" || lane.standing === "failed") return "bad";
  return said === "warning" ? "doubtful" : lane.standing === "passed" ? "good" : "unjudged";
}

export function isActive(lane: Lane): boolean {
  return ["waiting", "working", "blocked"].includes(TONES[lane.state]);
}

export function agentOf(lane: Lane): string {
  return lane.model ? `${lane.agent}:${lane.model}` : lane.agent;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
