/** What passes between the extension and its pages. A page gets its whole state, and names actions only by id. */

import type { Action, Choice, LaneDetail, Options, Plan, RunView } from "../protocol";

export interface RunState {
  page: "run";
  run: string;
  /** Null if the run was discarded, or the server is not running. */
  view: RunView | null;
  actions: Action[];
  lane: string | null;
  detail: LaneDetail | null;
}

export type RunEvent =
  | { kind: "select"; lane: string | null }
  | { kind: "perform"; lane: string | null; id: string }
  | { kind: "open"; path: string };

export interface StartState {
  page: "start";
  draft: string;
  /** Where the selection is, in words. */
  selection: string | null;
  options: Options | null;
  plan: Plan | null;
  error: string;
  busy: boolean;
}

export type StartEvent =
  | Draft
  | { kind: "unselect" }
  | { kind: "agents" }
  | { kind: "plan"; choice: Choice }
  | { kind: "perform"; id: string }
  | { kind: "start" };

export interface TextState {
  page: "text";
  title: string;
  /** The title of the run that it is about, if any. */
  run: string;
  prompt: string;
  suggestions: string[];
  mayBeEmpty: boolean;
  draft: string;
}

export type TextEvent = Draft | { kind: "submit"; text: string };

interface Draft {
  kind: "draft";
  text: string;
}

export interface Ready {
  kind: "ready";
}

export type PageState = RunState | StartState | TextState;
export type PageEvent = RunEvent | StartEvent | TextEvent | Ready;
