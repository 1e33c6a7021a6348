/** Wording and icons that the tree and the pages share. */

import type { Lane } from "./protocol";

export type Tone = "waiting" | "working" | "blocked" | "good" | "doubtful" | "bad" | "stopped";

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

export function tone(lane: Lane): Tone {
  if (lane.state !== "done") return TONES[lane.state];
  // The server colours the state by all that the tests say of the lane.
  const said = lane.headline_parts[0]?.tone;
  return said === "bad" ? "bad" : said === "warning" ? "doubtful" : "good";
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
