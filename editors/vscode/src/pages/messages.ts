/**
 * What passes between the extension and its pages. A page gets its whole state, and names actions only by id or title.
 * A state's `origin` is what the page is made from again after a reload.
 */

import type {
  Action,
  Attachment,
  Choice,
  Conversation,
  Input,
  Lane,
  LaneDetail,
  Options,
  Plan,
  RunView,
  Setup,
} from "../protocol";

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
  | { kind: "open"; path: string }
  | { kind: "picture"; file: string };

/** The answer to a page that asks for one of its run's pictures. */
export interface PictureMessage {
  /** Its file. */
  picture: string;
  /** A `data:` address. */
  source: string;
}

export interface Chip {
  kind: Attachment["kind"];
  label: string;
  /** Of its text, if it has any. */
  start: string;
}

/** The box for a long text. */
export interface BoxState {
  text: string;
  /** It grows when the text has been sent, and the page then drops its own. */
  round: number;
  chips: Chip[];
  completion: { query: string; paths: string[] } | null;
}

export type BoxEvent = { kind: "box" } & (
  | { does: "type"; text: string }
  | { does: "complete"; query: string }
  | { does: "paste"; name: string; base64: string; isImage: boolean }
  | { does: "detach" | "show"; index: number }
  | { does: "pick" }
);

export interface StartOrigin {
  folder: string;
  /** What the server has filled the page with, as for a run that is made again. */
  task: string;
  choice: Choice | null;
}

export interface StartState {
  page: "start";
  origin: StartOrigin;
  box: BoxState;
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
  | BoxEvent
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
  input: Input;
  box: BoxState;
  busy: boolean;
}

export type TextEvent = BoxEvent | { kind: "submit"; suggestion?: string };

export interface ConversationOrigin {
  run: string;
  lane: string;
}

export interface ConversationState {
  page: "conversation";
  origin: ConversationOrigin;
  /** Its run's title. */
  run: string;
  /** Null if it was discarded, or the server is not running. */
  lane: Lane | null;
  conversation: Conversation | null;
  /** The title of the action that sends the comments that wait for it, as any reply does. */
  comments: string;
  error: string;
  box: BoxState;
  busy: boolean;
}

export type ConversationEvent =
  | BoxEvent
  | { kind: "reply"; id: string; option?: string }
  | { kind: "perform"; id: string; turn?: number }
  | { kind: "open"; label: string };

export interface Ready {
  kind: "ready";
}

export type PageState = RunState | StartState | TextState | ConversationState;
export type PageEvent = RunEvent | StartEvent | TextEvent | ConversationEvent | Ready;
