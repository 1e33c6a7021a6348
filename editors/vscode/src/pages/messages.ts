/**
 * What passes between the extension and its pages. A page gets its whole state, and names actions only by id or title.
 * A state's `origin` is what the page is made from again after a reload.
 */

import type { Action, Choice, LaneDetail, Options, Plan, RunView, Selection, Setup } from "../protocol";

export type Tab = "Summary" | "Changes" | "Tests" | "Network" | "Authority";

export interface RunOrigin {
  run: string;
  lane: string | null;
  tab: Tab;
}

export interface RunState {
  page: "run";
  origin: RunOrigin;
  /** Null if the run was discarded, or the server is not running. */
  view: RunView | null;
  actions: Action[];
  detail: LaneDetail | null;
}

export type RunEvent =
  | { kind: "select"; lane: string | null }
  | { kind: "tab"; tab: Tab }
  | { kind: "perform"; lane: string | null; id: string }
  | { kind: "open"; path: string };

export interface StartOrigin {
  folder: string;
  selection: Selection | null;
  /** What the server has filled the page with, as for a run that is made again. */
  task: string;
  choice: Choice | null;
  attach: string[];
}

export interface StartState {
  page: "start";
  origin: StartOrigin;
  draft: string;
  /** Where the selection is, in words. */
  selection: string | null;
  options: Options | null;
  plan: Plan | null;
  setup: Setup | null;
  /** The step of `setup` that is being done. */
  working: string | null;
  error: string;
  /** The ways on from the error. */
  ways: Action[];
  busy: boolean;
}

export type StartEvent =
  | Draft
  | { kind: "unselect" }
  | { kind: "detach"; path: string }
  | { kind: "step"; step: string; title?: string }
  | { kind: "plan"; choice: Choice }
  | { kind: "perform"; title: string }
  | { kind: "start" };

export interface TextState {
  page: "text";
  origin: Action;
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
