// Generated from the server's models by `./dev types`. Do not edit.

export interface Phrase {
  text: string;
  /** How to colour it. `size` is two words: the lines added, and those removed. */
  tone: "plain" | "muted" | "working" | "warning" | "good" | "bad" | "size";
}

export interface Row {
  label: string;
  value: string;
}

export interface Section {
  title: string;
  rows: Row[];
}

export interface Table {
  columns: string[];
  rows: TableRow[];
}

export interface TableRow {
  lane: string | null;
  cells: string[];
  /** One for each cell, or none if all are plain. */
  tones: ("plain" | "muted" | "working" | "warning" | "good" | "bad" | "size")[];
}

export interface FileChange {
  /** For display, and for `fanlane.content`. */
  path: string;
  /** Of the user's own file, which need not exist. */
  uri: string;
  change: "added" | "modified" | "deleted";
  /** Changes when the content of either side does. */
  version: string;
  /** None of those that do more than this file's diff shows, and none against another lane. */
  hunks: HunkInLane[];
}

export interface HunkInLane {
  id: string;
  state: "pending" | "accepted" | "rejected" | "conflict";
  /** Its label, if it has a flag or is in conflict. */
  warning: string;
  start: number | null;
  /** Its lines in the lane's version, from 0, and `end` is excluded. Null if it is decided only with its file. */
  end: number | null;
}

export interface LaneChanges {
  /** The first 500. */
  files: FileChange[];
  more_files: number;
  /** The lane is at work, so these are its files as they are now, with no hunks to accept. */
  live: boolean;
}

/** The open hunks of one file under review, in order. */
export interface FileHunks {
  run: string;
  uri: string;
  path: string;
  exists: boolean;
  /** That of the text in which they were placed. Null if that was the file on disk. */
  version: number | null;
  hunks: Hunk[];
  /** How many follow those, in a file with too many to send on each keystroke. They come as others are decided. */
  more: number;
}

/** Its texts are exact, and so not fit for display as they are. */
export interface Hunk {
  id: string;
  path: string;
  kind: "lines" | "file";
  lanes: string[];
  flags: string[];
  state: "pending" | "accepted" | "rejected" | "conflict";
  start: number;
  /** Lines `start` to `end` of the file as it is now give way. They count from 0; `end` is excluded. */
  end: number;
  /** Who proposes it, what it does to a whole file, its flags and what is in its way, as one line. */
  label: string;
  /** For a conflict, what is in the way. */
  reason: string;
  /** Whether it is in conflict with an alternative that the user has accepted. */
  has_lost: boolean;
  /** Alternatives have the same number, and come one after the other, the likeliest first. */
  place: number;
  /** The hunks that define or import the names that it uses: those of the lane in view, or else of all its lanes. */
  needs: string[];
  /** The function or class that it is in, such as `Session.send`. */
  scope: string;
  /** Its lane has made it since the user last looked. */
  is_new: boolean;
  /** What `fanlane.unneeded` found, in the lane in view or else the first that was searched. `label` words it. */
  finding: "unneeded" | "needed" | "unclear" | "untried" | "kept" | null;
  /** The hunks that cannot be taken together with this one. */
  rivals: string[];
  old_text: string;
  /** Null for the deletion of a file, and for content that is not text. Empty for a rename or a mode. */
  new_text: string | null;
  /** Whether all of its file's lines end in CRLF. */
  crlf: boolean;
  /** What accepting it does beyond what the texts say. Empty if they are whole. */
  left_out: string;
}

/** `FileHunks`, as a change to the last list. The list is empty while the file is not among the review's `files`. */
export interface HunkChanges {
  run: string;
  uri: string;
  path: string;
  exists: boolean;
  version: number | null;
  /** One after the other, they make up the new list. */
  splices: Splice[];
  /** Nothing else has changed, so no `fanlane/review` follows. */
  is_alone: boolean;
}

/** All of a hunk but its text. */
export interface HunkHeading {
  id: string;
  path: string;
  kind: "lines" | "file";
  lanes: string[];
  flags: string[];
  state: "pending" | "accepted" | "rejected" | "conflict";
  start: number;
  /** Lines `start` to `end` of the file as it is now give way. They count from 0; `end` is excluded. */
  end: number;
  /** Who proposes it, what it does to a whole file, its flags and what is in its way, as one line. */
  label: string;
  /** For a conflict, what is in the way. */
  reason: string;
  /** Whether it is in conflict with an alternative that the user has accepted. */
  has_lost: boolean;
  /** Alternatives have the same number, and come one after the other, the likeliest first. */
  place: number;
  /** The hunks that define or import the names that it uses: those of the lane in view, or else of all its lanes. */
  needs: string[];
  /** The function or class that it is in, such as `Session.send`. */
  scope: string;
  /** Its lane has made it since the user last looked. */
  is_new: boolean;
  /** What `fanlane.unneeded` found, in the lane in view or else the first that was searched. `label` words it. */
  finding: "unneeded" | "needed" | "unclear" | "untried" | "kept" | null;
}

/** A hunk as it is drawn in its file. */
export interface InlineHunk {
  id: string;
  path: string;
  kind: "lines" | "file";
  lanes: string[];
  flags: string[];
  state: "pending" | "accepted" | "rejected" | "conflict";
  start: number;
  /** Lines `start` to `end` of the file as it is now give way. They count from 0; `end` is excluded. */
  end: number;
  /** Who proposes it, what it does to a whole file, its flags and what is in its way, as one line. */
  label: string;
  /** For a conflict, what is in the way. */
  reason: string;
  /** Whether it is in conflict with an alternative that the user has accepted. */
  has_lost: boolean;
  /** Alternatives have the same number, and come one after the other, the likeliest first. */
  place: number;
  /** The hunks that define or import the names that it uses: those of the lane in view, or else of all its lanes. */
  needs: string[];
  /** The function or class that it is in, such as `Session.send`. */
  scope: string;
  /** Its lane has made it since the user last looked. */
  is_new: boolean;
  /** What `fanlane.unneeded` found, in the lane in view or else the first that was searched. `label` words it. */
  finding: "unneeded" | "needed" | "unclear" | "untried" | "kept" | null;
  /** Its new lines, with invisible characters spelled out and any cut marked. Empty for a whole file. */
  added: string[];
  /** To be shown below those: what they leave out, and what an eye would miss. */
  remarks: string[];
  /** Its change in a few words, such as `verify → verify_ssl`, for a list. */
  sample: string;
  /** From 1, as in "7 of 54". Deciding on others does not change it, and alternatives share it. */
  number: number;
  /** In the user's lines. Empty if the two sides have too little in common. */
  removed_marks: Mark[];
  /** In `added`. */
  added_marks: Mark[];
  /** The whole hunk as edits inside the user's lines, if it is small enough to be read that way. */
  in_line: WordEdit[];
  links: Link[];
  /** How many other lanes' hunks at this place `fanlane.review` with `alternatives` would show. */
  hidden_alternatives: number;
  /** It only adds lines, and so does a rival at the same place. */
  can_keep_both: boolean;
  /** For a whole file: create, delete, replace, mode, rename, convert, bulk or revision. */
  file_action: string;
  shown_as: "text" | "image" | "notebook" | "binary";
}

/** A hunk that is not in the project, though an accepted one needs it. */
export interface Lack {
  hunk: string;
  uri: string;
  message: string;
  /** Accepts it, with what it needs in turn. */
  action: Action;
}

export interface Link {
  /** One that is needed. It is open if a file under review has it. */
  hunk: string;
  /** What it defines or imports. */
  names: string[];
  path: string;
}

/** Changed words. Columns count code points from 0, and `end` is excluded. */
export interface Mark {
  /** From the hunk's first line, which is 0. */
  line: number;
  start: number;
  end: number;
}

export interface ReviewState {
  /** Null when nothing is under review. */
  run: string | null;
  lane: string | null;
  /** The URIs of the files with open hunks, in order. Forget the hunks of any other. */
  files: string[];
  open: number;
  summary: string;
  /** The highest `number`, of open and decided hunks. */
  total: number;
  /** Whether other lanes' hunks are shown beside those of `lane`. */
  alternatives: boolean;
  /** The lane, its agent, its rank and its tests, as one line. */
  headline: string;
  /** The same at length, with the lane's own summary, which can have several lines. */
  about: Row[];
  /** For a status line: the check of what was accepted, under way or done. */
  mix: Phrase | null;
  lacks: Lack[];
  /** The URIs of this window's files that hold an accept and have not been saved since. */
  unsaved: string[];
  /** Such as that an accept waits unsaved in another window. */
  notes: string[];
  /** To offer, after saving, once no hunk is open. */
  last_steps: Action[];
}

/** Hunks `first` to `first + count` of the file's last list, from 0, and then some that were not in it. */
export interface Splice {
  first: number;
  count: number;
  /** To be added to the `start` and `end` of each of the former. */
  lines: number;
  /** To be added to the `place` of each of them. */
  places: number;
  hunks: InlineHunk[];
}

/** These columns of the user's line give way to `text`. Either can be empty. */
export interface WordEdit {
  /** From the hunk's first line, which is 0. */
  line: number;
  start: number;
  end: number;
  text: string;
}

export interface PageError {
  kind: "exception" | "console" | "request";
  /** The kind, in words. */
  label: string;
  text: string;
  /** The path of the script that it came from, if that is known. */
  place: string;
  /** Whether the base's page has it too. */
  on_base: boolean;
}

export interface PagePictures {
  path: string;
  /** The base's first. */
  pictures: Picture[];
}

export interface Picture {
  /** Null for the base. */
  lane: string | null;
  title: string;
  /** It is `missing` if it was never taken or is outdated, and nothing is taking it. */
  state: "waiting" | "missing" | "failed" | "taken";
  /** How it differs from the base's, and its errors. Or else why there is no picture. */
  summary: Phrase[];
  /** The path of a PNG, which never changes. */
  file: string | null;
  width: number;
  height: number;
  /** Where it differs from the base's. */
  regions: Region[];
  /** Those that the base lacks come first. */
  errors: PageError[];
  notes: string[];
  /** The end of what the app's command printed, if the page failed or has new errors. */
  output: string;
  /** Opens the page in a sandboxed browser. */
  live: Action | null;
}

export interface Previews {
  command: string;
  /** False while pictures are being taken, or wait for lanes. */
  settled: boolean;
  pages: PagePictures[];
  actions: Action[];
}

/** In the picture's pixels. */
export interface Region {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Something that the user can do. An editor offers it without knowing what it means. */
export interface Action {
  /** Stable, so that a key or a button can be bound to it. */
  id: string;
  title: string;
  command: string;
  arguments: Record<string, unknown>;
  input: Input | null;
  /** Run it with `dry_run` first, show that reply, and go on with its `shown` only if the user agrees. */
  confirm: boolean;
}

/** Sent once, when a lane blocks, fails or is denied a host, when the check cannot run, and when lanes finish. */
export interface Attention {
  run: string;
  lane: string | null;
  level: "info" | "warning" | "error";
  message: string;
  actions: Action[];
}

export interface Document {
  title: string;
  language: "diff" | "markdown" | "text";
  text: string;
  /** The run that it is about. */
  run: string | null;
  /** Given if the text can change with the run's `revision`. */
  source: Source | null;
  links: TextLink[];
  /** It is the diff of a lane at work, which cannot be accepted. */
  live: boolean;
}

/** What the form for a new run holds at first. */
export interface Draft {
  task: string;
  choice: Choice;
  attach: string[];
  /** Arguments that the form has no field for. Add them to those of `fanlane.plan` and `fanlane.run`. */
  more: Record<string, unknown>;
  /** The URI to give as `folder`. */
  folder: string | null;
}

export interface Input {
  /** The name under which the user's answer is added to the action's arguments. */
  argument: string;
  prompt: string;
  /** `text` may have several lines. `file` is an absolute path. `secret` is masked, and kept in no history. `message` is text for an agent: it completes paths after `@`, and the action also takes `attachments`. `lanes` is a list of some of `options`. */
  kind: "line" | "text" | "choice" | "file" | "secret" | "message" | "lanes";
  options: string[];
  /** What the box holds at first. */
  value: string;
  may_be_empty: boolean;
}

export interface Menu {
  actions: Action[];
  /** Names the run or the lane, for the picker. */
  title: string;
}

/** One of fanlane's own pages, to be shown in a panel or in the user's browser. */
export interface Page {
  title: string;
  /** On this machine's loopback. It holds a token, so keep it out of logs. */
  url: string;
  /** Leads there once, within two minutes. Start a browser with this, as others can read its command line. */
  launch_url: string;
}

/** The `data` of a failed command's error. */
export interface Refusal {
  /** The ways forward, such as taking the lane's side of a conflict. */
  actions: Action[];
}

/** What came of a command. An editor shows each part that is there. */
export interface Reply {
  message: string;
  /** Detail below the message. For a dry run, exactly what would be written. */
  lines: string[];
  /** To be shown read-only. */
  document: Document | null;
  /** The URI of a file to open read-only, and to follow as it grows. */
  file: string | null;
  /** A program and its arguments, to run in a terminal with no shell between. */
  terminal: string[] | null;
  /** What the user may want next. */
  actions: Action[];
  /** The actions are what was asked for. A plugin lists them to pick from, in place of `lines`. */
  is_choice: boolean;
  /** After a dry run. Add it to the arguments once the user agrees, so that what is done is what they saw. */
  shown: string | null;
  /** The hunk to show next, such as one that is now needed, or open again. */
  go_to: string | null;
  /** The URI of another project, to be opened. The demo's is one. */
  folder: string | null;
  /** Open the form for a new run with this in it. */
  draft: Draft | null;
  page: Page | null;
}

export interface Source {
  /** That of the run when the document was made. */
  revision: number;
  /** Its reply has the document as it is now. */
  action: Action;
}

/** A part of a document's text that names one of the user's files. All count from 0, and columns in code points. */
export interface TextLink {
  row: number;
  start: number;
  end: number;
  uri: string;
  line: number | null;
}

/** fanlane has changed these files on disk. Reload their unmodified buffers. */
export interface Written {
  uris: string[];
}

export interface ChangedFile {
  /** For display, and for `fanlane.content`. */
  path: string;
  /** Of the user's own file, which need not exist. */
  uri: string;
  change: "added" | "modified" | "deleted";
}

export interface Check {
  state: "passed" | "failed" | "error";
  passed: number | null;
  failed: number | null;
  skipped: number | null;
  /** One line for display. */
  summary: string;
}

export interface Comparison {
  /** Lane ids, best first. No referee is among them. */
  order: string[];
  /** False while a lane or a check is under way. */
  settled: boolean;
  /** The lane that the evidence favours, if any does. Null until the comparison is complete. */
  pick: string | null;
  /** The pick, or why there is none, as one line. */
  headline: string;
  /** In that order, why each lane stands where it does. */
  verdicts: Verdict[];
  /** Groups of lanes with the same result. */
  same: string[][];
  table: Table;
  /** A row for each lane's new tests, and a column for each result that they were run on. */
  grid: Table | null;
  question: OpenQuestion | null;
  previews: Previews | null;
  referees: Referee[];
  /** Why a referee could help now, if it could. The run's action `referee` starts one. */
  referee_offer: string;
  unneeded: Unneeded | null;
  notes: string[];
}

export interface Content {
  /** For a file that is not text, a line that says so. */
  text: string;
  /** Its exact bytes, if those were asked for and it exists. */
  base64: string | null;
}

export interface Edge {
  source: string;
  target: string;
  /** What crosses it. */
  label: string;
}

export interface Footprint {
  /** overlay, reflink, copy or direct. */
  method: string;
  seconds: number;
  bytes_allocated: number;
}

export interface Lane {
  id: string;
  agent: string;
  model: string | null;
  provider: string;
  image: string | null;
  state: "queued" | "preparing" | "running" | "blocked" | "checking" | "done" | "failed" | "cancelled" | "timed_out" | "interrupted";
  reason: string;
  /** What it did last. */
  action: string;
  added: number;
  removed: number;
  files: number;
  check: Check | null;
  seconds: number;
  tokens: number;
  /** In USD. Null if a model had no known price. */
  cost: number | null;
  payers: string[];
  turn: number;
  /** The lane that it was forked from. */
  parent: string | null;
  question: Question | null;
  denied_hosts: string[];
  workspace: Footprint | null;
  cpus: number | null;
  /** With `cpus`, what it uses now, where its provider can tell. */
  memory: number | null;
  /** For each published port of the lane's, the port of the host's loopback that leads to it. */
  published: Record<string, number>;
  /** Who acts in a browser lane, while it can be watched. `user` has taken over. Its state stays as it was. */
  control: "agent" | "paused" | "user" | null;
  sandbox_kept: boolean;
  /** Its changes could not be collected yet, so its size and its hunks say nothing of its work. */
  uncollected: boolean;
  notes: string[];
  open_hunks: number;
  /** Its state, time, diff size and last action or reason, as one line. */
  headline: string;
  /** The same, part by part. The first is its state. */
  headline_parts: Phrase[];
  /** The file URI of a text file that grows while the lane runs. */
  transcript: string;
  /** How its work stands once it is done, for an icon. Only a `RunView` names the pick. */
  standing: "pick" | "passed" | "failed" | "unjudged" | "unchanged" | null;
  /** Its agent and model, shortened so that it differs early from the run's other ones. */
  name: string;
  /** The agent's last words of its latest turn. */
  summary: string;
  /** The first words of each follow-up that starts by itself when the lane is free. */
  waiting: string[];
  /** Those of the ones that a cancel or a dead runner has stopped. */
  held_back: string[];
  /** Changes whenever the result of `fanlane.conversation` may have. */
  conversation: string;
}

export interface LaneDetail {
  /** What it did: its summary, its verdict, and the cause if it crashed. A value can have several lines. */
  about: Row[];
  card: Section[];
  /** The first 500. */
  files: ChangedFile[];
  more_files: number;
  tests: Row[];
  /** The latest requests. */
  network: Table;
  actions: Action[];
}

export interface Lineage {
  nodes: Node[];
  edges: Edge[];
}

export interface Node {
  id: string;
  kind: "task" | "snapshot" | "cache" | "broker" | "lane" | "review";
  label: string;
  detail: string;
  lane: string | null;
}

/** A test on which the best lanes contradict each other. Only the user can say which side is right. */
export interface OpenQuestion {
  id: string;
  text: string;
  place: string;
  /** The test's file and line, and its code. Both are empty if it cannot be found. */
  source: string;
  /** The lanes that pass it, then those that fail it, with what the runner said. */
  sides: Row[];
  answers: Action[];
}

export interface Overview {
  /** The workspace's latest runs, and those opened with `fanlane.open`, newest first. Forget any other. */
  runs: string[];
  /** For a status line. Empty when nothing runs or waits for review. */
  status: string;
  level: "idle" | "working" | "blocked" | "ready";
}

export interface Question {
  id: string;
  text: string;
  options: string[];
  free_text: boolean;
  /** If it is the gate that asks, the first lines of what would be sent. */
  request: string[] | null;
}

/** A lane that wrote tests to tell the others apart. */
export interface Referee {
  lane: string;
  title: string;
  /** What its tests show, and whether they count. */
  finding: string;
  /** Its last words. Show them as an opinion: they rank nothing. */
  opinion: string;
  actions: Action[];
}

export interface Run {
  id: string;
  task: string;
  state: "running" | "finished";
  runner_pid: number | null;
  lanes: Lane[];
  project: string;
  /** Seconds since 1970. */
  created: number;
  direct: boolean;
  snapshot: Snapshot;
  check_command: string | null;
  /** The check of the project with its accepted hunks. Null until a hunk is accepted or the mix is checked. */
  mix: "untested" | "passed" | "failed" | "error" | null;
  notes: string[];
  /** How its lanes stand, as one line. */
  summary: string;
  /** Changes whenever a lane's result or a decision does. A diff that is on display should then be fetched again. */
  revision: number;
}

export interface RunEntry {
  id: string;
  /** Tells it from the project's other runs, even if their tasks begin alike. */
  title: string;
  /** Its age and how its lanes stand. */
  detail: string;
  task: string;
}

export interface RunList {
  /** Newest first. */
  runs: RunEntry[];
  more: number;
}

/** All that is drawn of one run. */
export interface RunView {
  run: Run;
  title: string;
  lineage: Lineage;
  comparison: Comparison;
}

export interface Snapshot {
  files: number;
  bytes: number;
  seconds: number;
  bytes_allocated: number;
  unsaved: string[];
  included: string[];
  left_out: string[];
}

/** The hunks of one lane that no test needs. */
export interface Unneeded {
  lane: string;
  /** What was found, how far the search is, or what one would cost. */
  text: string;
  /** The lane passes its tests without all of these together. Null until it has been searched. */
  hunks: string[] | null;
  untried: string[];
  actions: Action[];
}

export interface Verdict {
  lane: string;
  reason: string;
  /** The lane's own last words. */
  summary: string;
}

export interface AgentOption {
  name: string;
  usable: boolean;
  /** Its version and whose key pays, or what is missing and the fix. */
  detail: string;
  /** Those that the tiers name. Any other may be typed. */
  models: string[];
}

export interface McpOption {
  name: string;
  usable: boolean;
  /** What it runs or where it is, or why it is refused. */
  detail: string;
}

export interface Options {
  project: string;
  /** The project's last one, or else the default. It has no lanes if no agent is usable. */
  choice: Choice;
  agents: AgentOption[];
  tiers: string[];
  templates: string[];
  providers: string[];
  networks: string[];
  /** The user's own MCP servers, for `Choice.mcp`. */
  mcp: McpOption[];
  /** A command that seems to serve the project's app. Offer it for `Choice.preview`, and never fill it in unasked. */
  preview: string | null;
}

export interface Paths {
  /** From the project's root, the best match first. */
  paths: string[];
}

/** What a run would be. Nothing has been spent. */
export interface Plan {
  lanes: number;
  rows: Row[];
  notes: string[];
  /** Such as trusting the project's file. Plan again after one. */
  actions: Action[];
  /** Give it to `fanlane.run`, which then starts this plan or refuses. */
  shown: string;
}

export interface Provider {
  name: string;
  usable: boolean;
  reason: string;
  warnings: string[];
  capabilities: string[];
  /** Those of the conformance suite, if it was asked for. */
  checks: ProviderCheck[];
}

export interface ProviderCheck {
  name: string;
  state: "passed" | "failed" | "unsupported";
  detail: string;
}

/** The way from an installed server to a first run. */
export interface Setup {
  /** Whether an agent can run. */
  ready: boolean;
  steps: SetupStep[];
}

/** A key was stored or forgotten, or something was installed. Ask again for the set-up and a form's options. */
export type SetupChanged = Record<string, never>;

export interface SetupStep {
  id: "sandbox" | "node" | "agent" | "key" | "demo";
  title: string;
  done: boolean;
  /** What was found, or what is missing. It names no flag. */
  detail: string;
  /** Each does the whole step, the likeliest first. */
  actions: Action[];
}

/** Context for an agent. It has a `uri` alone, or `text`, or `base64`. */
export interface Attachment {
  kind: "file" | "selection" | "image" | "diagnostics" | "test";
  uri: string | null;
  name: string | null;
  /** For a file, that of its unsaved buffer. */
  text: string | null;
  base64: string | null;
  /** A selection's first line, from 0. */
  start: number | null;
}

export interface Comment {
  id: number;
  /** Null if it is for all lanes. */
  lane: string | null;
  hunk: string | null;
  uri: string;
  path: string;
  start: number;
  /** Lines of the user's file as it is now, from 0. `end` is excluded. */
  end: number;
  text: string;
}

/** All of a run's comments that wait to be sent. */
export interface Comments {
  run: string;
  comments: Comment[];
  /** The ways to send them. */
  actions: Action[];
}

export interface Conversation {
  run: string;
  lane: string;
  title: string;
  entries: Entry[];
  /** How many entries before those are left out. */
  earlier: number;
  /** Sends a follow-up, or answers the agent's question. */
  reply: Action | null;
  actions: Action[];
}

export interface Entry {
  turn: number;
  /** `waiting` is a follow-up that has not had its turn. */
  kind: "user" | "waiting" | "message" | "thought" | "plan" | "tool" | "notice";
  text: string;
  /** The end of what a tool printed. */
  output: string;
  links: FileLink[];
  /** Such as rewinding to here. */
  actions: Action[];
}

export interface FileLink {
  /** As it stands in the entry's text, if it does. */
  label: string;
  /** Of the user's own file, which need not exist. */
  uri: string;
  path: string;
  /** From 0. */
  line: number | null;
}

/** What to fan a task out to. An editor remembers this much from one run to the next. */
export interface Choice {
  /** Each is NAME or NAME:MODEL. */
  agents: string[];
  commands: string[];
  count: number | null;
  mix: string | null;
  template: string | null;
  providers: string[];
  network: string | null;
  /** The test command. Without one it is detected, and an empty one runs no tests. */
  check: string | null;
  time_limit: string | null;
  budget: number | null;
  ask: boolean | null;
  /** The user's MCP servers that lanes get. */
  mcp: string[];
  /** Lanes start in turn, the cheapest first, until one has real evidence. */
  until_pass: boolean;
  /** A lane that breaks tests gets its failures back, for one more turn. */
  retry: boolean | null;
  /** For all of the run's lanes together. */
  total_budget: number | null;
  /** With one, a referee starts by itself when the best lanes are level. */
  referee_budget: number | null;
  browser: boolean;
  /** The command that serves the app. Without one the configuration's counts, and an empty one takes no pictures. */
  preview: string | null;
  /** The paths of the app that are photographed. */
  pages: string[];
  gpu: boolean;
}

export interface Params {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
}

export interface Selection {
  uri: string;
  /** Its first line, from 0. */
  start: number;
  text: string;
}

export interface Previewed {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** From the preview that the user agreed to. If it would now do anything else, it is refused. */
  shown?: string | null;
}

export interface DryRunParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** From the preview that the user agreed to. If it would now do anything else, it is refused. */
  shown?: string | null;
  dry_run?: boolean;
}

export interface StartParams {
  /** Each is NAME or NAME:MODEL. */
  agents?: string[];
  commands?: string[];
  count?: number | null;
  mix?: string | null;
  template?: string | null;
  providers?: string[];
  network?: string | null;
  /** The test command. Without one it is detected, and an empty one runs no tests. */
  check?: string | null;
  time_limit?: string | null;
  budget?: number | null;
  ask?: boolean | null;
  /** The user's MCP servers that lanes get. */
  mcp?: string[];
  /** Lanes start in turn, the cheapest first, until one has real evidence. */
  until_pass?: boolean;
  /** A lane that breaks tests gets its failures back, for one more turn. */
  retry?: boolean | null;
  /** For all of the run's lanes together. */
  total_budget?: number | null;
  /** With one, a referee starts by itself when the best lanes are level. */
  referee_budget?: number | null;
  browser?: boolean;
  /** The command that serves the app. Without one the configuration's counts, and an empty one takes no pictures. */
  preview?: string | null;
  /** The paths of the app that are photographed. */
  pages?: string[];
  gpu?: boolean;
  task: string;
  /** How `agents` and `commands` take turns, as lanes are lettered in that order. By default agents come first. */
  order?: ("agent" | "command")[];
  images?: string[];
  allow_hosts?: string[];
  allow_ports?: number[];
  credentials?: string[];
  include?: string[];
  setup?: string | null;
  memory?: string | null;
  disk?: string | null;
  parallel?: number | null;
  revision?: string | null;
  direct?: boolean;
  publish?: number[];
  keep_sandbox?: boolean;
  cross_tests?: boolean | null;
  /** Paths of files for the agents to read. */
  attach?: string[];
  /** Lanes plan, and edit nothing. */
  plan?: boolean;
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** From the preview that the user agreed to. If it would now do anything else, it is refused. */
  shown?: string | null;
  /** Added to the task as context. */
  selection?: Selection | null;
  attachments?: Attachment[];
}

export interface RunParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
}

export interface LanesParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** Without one, every lane. */
  lane?: string | null;
}

export interface LaneParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  lane: string;
}

export interface PreviewParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** The command that serves the app. Without one it is the run's, or else the configuration's. */
  preview?: string | null;
  /** In place of the run's. One text has blanks between them. */
  pages?: string[] | string;
  /** Also take those that are current. */
  again?: boolean;
  /** Reply with the page that has them. */
  show?: boolean;
}

/** Its `lane` may be `base`. */
export interface LiveParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  lane: string;
  /** Which of the run's pages is opened, from 1. */
  page?: number;
}

export interface ActionsParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string | null;
  lane?: string | null;
  /** What can be done with this hunk of the run, as seen from `lane`, and with its file. */
  hunk?: string | null;
}

export interface ReviewParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** Without one, every lane. */
  lane?: string | null;
  stop?: boolean;
  /** Open on the pick. If there is none, the reply is a choice of lanes. */
  best?: boolean;
  /** Show the other lanes' hunks beside those of `lane`. */
  alternatives?: boolean;
}

export interface HunkParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  hunk: string;
}

export interface HunksParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** Without one, every lane. */
  lane?: string | null;
  hunks?: string[];
  /** URIs, or paths from the project's root. */
  files?: string[];
}

export interface RejectParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** Without one, every lane. */
  lane?: string | null;
  hunks?: string[];
  /** URIs, or paths from the project's root. */
  files?: string[];
  /** The lane's hunks that no test needs. */
  unneeded?: boolean;
}

/** Without `lane`, it is about the pick. */
export interface UnneededParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** Without one, every lane. */
  lane?: string | null;
  /** At most so many runs of the check. */
  runs?: number;
}

export interface AcceptParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** From the preview that the user agreed to. If it would now do anything else, it is refused. */
  shown?: string | null;
  dry_run?: boolean;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** Without one, every lane. */
  lane?: string | null;
  hunks?: string[];
  /** URIs, or paths from the project's root. */
  files?: string[];
  /** Take all of the lane but the hunks that no test needs. */
  without_unneeded?: boolean;
  /** `hunks` are all those of a range of lines, and not each one's choice. Only one lane's are taken. */
  swept?: boolean;
  /** Take what most lanes agree on. */
  agreed?: boolean;
  /** Take the lane's side of a conflict. */
  theirs?: boolean;
  allow_secrets?: boolean;
  /** Also take the hunks that the chosen ones need. */
  with_needs?: boolean;
  /** Take `files` as `lane` has them, in place of what was accepted there from other lanes. */
  instead?: boolean;
  /** Reject the hunks that are in conflict, and take the others. */
  ours?: boolean;
  /** Leave the hunks that are in conflict open, and take the others. */
  skip_conflicts?: boolean;
  /** With `agreed`, write them without running the check first. */
  skip_check?: boolean;
}

/** Accepts a hunk in another form. Give `text`, or `both`, or either list of lines. */
export interface AdjustParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** From the preview that the user agreed to. If it would now do anything else, it is refused. */
  shown?: string | null;
  dry_run?: boolean;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  hunk: string;
  /** What its lines give way to, in place of the lane's text. */
  text?: string | null;
  /** Which of its new lines go in, from 0. Without `removed`, the old lines that they stand for go. */
  added?: number[] | null;
  /** Which of its old lines go, from 0. Without `added`, the new lines that stand for them go in. */
  removed?: number[] | null;
  /** Keep it together with the rival that adds other lines at the same place, accepted already or not. */
  both?: boolean;
  /** With `both`, which one, if several are open. */
  rival?: string | null;
  allow_secrets?: boolean;
}

export interface ConsentParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** From the preview that the user agreed to. If it would now do anything else, it is refused. */
  shown?: string | null;
  dry_run?: boolean;
  /** Consent to whatever it turns out to do, for a client that has shown no preview. */
  yes?: boolean;
}

export interface UndoParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** From the preview that the user agreed to. If it would now do anything else, it is refused. */
  shown?: string | null;
  dry_run?: boolean;
  /** Its number in the log. Without one, the last. */
  accept?: number | null;
  /** Take back what is still as it was accepted, and forget the rest. */
  partly?: boolean;
  /** Only list the accepts that can be undone. */
  log?: boolean;
}

export interface DiscardParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** From the preview that the user agreed to. If it would now do anything else, it is refused. */
  shown?: string | null;
  dry_run?: boolean;
  /** Consent to whatever it turns out to do, for a client that has shown no preview. */
  yes?: boolean;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** Without one, every lane. */
  lane?: string | null;
}

export interface TextParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** Without one, every lane. */
  lane?: string | null;
  text: string;
  /** A new cap, which counts all of a lane's turns. */
  budget?: number | null;
}

export interface FollowUpParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** Without one, every lane. */
  lane?: string | null;
  /** May be empty if comments wait. */
  text?: string;
  /** A new cap, which counts all of a lane's turns. */
  budget?: number | null;
  attach?: string[];
  attachments?: Attachment[];
  /** Reach a busy lane now, rather than after its turn. */
  steer?: boolean;
  /** If the project has moved on, `ask` is refused with both ways forward. */
  refresh?: "no" | "ask" | "first";
  /** Also send the follow-ups that a cancel or a dead runner has held back. */
  held_back?: boolean;
  /** Send nothing, and take back the follow-ups that have not had their turn. */
  drop?: boolean;
}

/** Adds a comment on `hunk`, or on lines of `file`. With `comment`, changes that one, and no text removes it. */
export interface CommentParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** Without one, every lane. */
  lane?: string | null;
  text?: string;
  hunk?: string | null;
  /** A URI, or a path from the project's root. */
  file?: string | null;
  start?: number | null;
  /** Lines of the user's file, from 0. `end` is excluded. */
  end?: number | null;
  comment?: number | null;
}

export interface RewindParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  lane: string;
  /** Without one, the reply is a choice of the lane's saved turns. */
  turn?: number | null;
}

export interface QuestionParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** Whether the test expects the right thing. Without one, the reply shows the question. */
  answer?: "yes" | "no" | "neither" | "skip" | null;
  /** The question's id. If the question is another by now, the answer is refused. */
  about?: string | null;
  /** Take the last answer back. */
  undo?: boolean;
}

export interface BudgetParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** The new total in USD, as the user typed it. */
  amount: string;
}

export interface StatsParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** Reply with a draft of a run with the agents that have earned their place. */
  draft?: boolean;
}

export interface CombineParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** The one to fork, then the others. */
  lanes?: string[];
  /** Without any, the reply's one action asks for it. */
  text?: string;
}

export interface RefereeParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** NAME or NAME:MODEL. With neither this nor `command`, the reply is a choice of them. */
  agent?: string | null;
  command?: string | null;
  budget?: number | null;
}

export interface CommitParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** From the preview that the user agreed to. If it would now do anything else, it is refused. */
  shown?: string | null;
  dry_run?: boolean;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** Without one, the reply is a choice of branches, each with a drafted message. */
  message?: string | null;
  branch?: string | null;
  /** Run the user's hooks, though an accepted hunk is flagged `runs-on-host`. */
  run_hooks?: boolean;
  no_hooks?: boolean;
  /** Commit a file whole if a hunk in it rests on the user's uncommitted work. */
  with_mine?: boolean;
}

export interface LaneTextParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  lane: string;
  text: string;
}

export interface ForkParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  lane: string;
  text: string;
  budget?: number | null;
}

export interface AnswerParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  lane: string;
  /** Without one, the reply shows the request that waits at the gate, and offers the answers. */
  text?: string | null;
  /** The id of the question that this answers. If the lane has moved on to another, it is refused. */
  question?: string | null;
}

export interface AllowParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  lane: string;
  host: string;
}

export interface BranchParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** From the preview that the user agreed to. If it would now do anything else, it is refused. */
  shown?: string | null;
  dry_run?: boolean;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  lane: string;
  name: string;
}

export interface ExportParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** From the preview that the user agreed to. If it would now do anything else, it is refused. */
  shown?: string | null;
  dry_run?: boolean;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  lane: string;
  worktree?: boolean;
  patch?: boolean;
  to?: string | null;
}

export interface DiffParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** Without one, every lane. */
  lane?: string | null;
  against?: string | null;
  /** One hunk, rather than a lane. */
  hunk?: string | null;
  /** Only what the lane has changed since the user last looked. */
  since_seen?: boolean;
}

export interface ChangesParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  lane: string;
  /** Another lane, to compare with in place of the snapshot. */
  against?: string | null;
}

export interface LogParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  lane: string;
  network?: boolean;
  check?: boolean;
}

export interface ContentParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  lane: string;
  path: string;
  /** The file as the snapshot has it, rather than as the lane left it. */
  base?: boolean;
  /** Spell out what a diff of the two would hide: invisible characters, padding, and changes of blanks alone. */
  for_display?: boolean;
  /** Give its bytes, as for an image or a notebook. */
  exact?: boolean;
  /** With `base`, the file as this other lane left it. */
  against?: string | null;
  /** The file as accepting this hunk would leave it. With `base`, as the user has it now. */
  hunk?: string | null;
}

export interface CheckParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  run?: string;
  /** Set in an `Action`. If its lanes have moved on since, it is refused. */
  offered_for?: string | null;
  /** A command other than the run's. */
  check?: string | null;
  /** Check the base and every lane again, with today's settings and those below, rather than the accepted hunks. */
  lanes?: boolean;
  include?: string[];
  allow_hosts?: string[];
  allow_ports?: number[];
  time_limit?: string | null;
  memory?: string | null;
}

export interface ImportParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** The path of a patch, or of a folder whose .patch and .diff files each become a lane. */
  patch: string;
}

export interface InstallParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** Or "node", "sandbox" or "browser". Without one, the reply is a choice of agents. */
  agent?: string | null;
  /** The path of a .tgz from `npm pack`, or of a folder of them, to install in place of the pinned versions. */
  package?: string | null;
}

export interface LoginParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  /** The credential. Without one, the reply is a choice of them. */
  name?: string | null;
  /** Without one, the reply's action asks for it. Nothing that the server sends holds it. */
  key?: string | null;
  /** Where the user was told that the key would go. */
  address?: string | null;
  /** Stands for a key that was given and not yet kept. */
  held?: string | null;
  /** Keep it in a file, not in the keyring. */
  file?: boolean;
  forget?: boolean;
  /** Only list where each key comes from. */
  show?: boolean;
}

export interface SearchParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  query?: string;
  limit?: number;
}

export interface DoctorParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  providers?: string[];
  /** Also run the conformance checks on each that is usable. */
  verify?: boolean;
}

export interface ConfirmParams {
  /** The URI of a file or folder, which picks one of several workspace folders. The first is the default. */
  folder?: string | null;
  action: Action;
}

export interface Commands {
  "fanlane.setup": { params: Params; result: Setup };
  "fanlane.login": { params: LoginParams; result: Reply };
  "fanlane.demo": { params: Params; result: Reply };
  "fanlane.options": { params: Params; result: Options };
  "fanlane.plan": { params: StartParams; result: Plan };
  "fanlane.run": { params: StartParams; result: Run };
  "fanlane.paths": { params: SearchParams; result: Paths };
  "fanlane.runs": { params: SearchParams; result: RunList };
  "fanlane.open": { params: RunParams; result: Run };
  "fanlane.plans": { params: RunParams; result: Reply };
  "fanlane.implement": { params: LaneParams; result: Reply };
  "fanlane.again": { params: LanesParams; result: Reply };
  "fanlane.status": { params: RunParams; result: Run };
  "fanlane.actions": { params: ActionsParams; result: Menu };
  "fanlane.inspect": { params: LaneParams; result: LaneDetail };
  "fanlane.changes": { params: ChangesParams; result: LaneChanges };
  "fanlane.content": { params: ContentParams; result: Content };
  "fanlane.review": { params: ReviewParams; result: Reply };
  "fanlane.accept": { params: AcceptParams; result: Reply };
  "fanlane.adjust": { params: AdjustParams; result: Reply };
  "fanlane.hunk": { params: HunkParams; result: Hunk };
  "fanlane.undoDecision": { params: RunParams; result: Reply };
  "fanlane.unneeded": { params: UnneededParams; result: Reply };
  "fanlane.reject": { params: RejectParams; result: Reply };
  "fanlane.restore": { params: HunksParams; result: Reply };
  "fanlane.undo": { params: UndoParams; result: Reply };
  "fanlane.cancel": { params: LanesParams; result: Reply };
  "fanlane.discard": { params: DiscardParams; result: Reply };
  "fanlane.answer": { params: AnswerParams; result: Reply };
  "fanlane.allow": { params: AllowParams; result: Reply };
  "fanlane.followUp": { params: FollowUpParams; result: Reply };
  "fanlane.comment": { params: CommentParams; result: Reply };
  "fanlane.conversation": { params: LaneParams; result: Conversation };
  "fanlane.refresh": { params: LanesParams; result: Reply };
  "fanlane.rewind": { params: RewindParams; result: Reply };
  "fanlane.question": { params: QuestionParams; result: Reply };
  "fanlane.referee": { params: RefereeParams; result: Reply };
  "fanlane.preview": { params: PreviewParams; result: Reply };
  "fanlane.live": { params: LiveParams; result: Reply };
  "fanlane.combine": { params: CombineParams; result: Reply };
  "fanlane.commit": { params: CommitParams; result: Reply };
  "fanlane.pullRequest": { params: RunParams; result: Reply };
  "fanlane.fork": { params: ForkParams; result: Reply };
  "fanlane.shell": { params: LaneParams; result: Reply };
  "fanlane.watch": { params: LaneParams; result: Reply };
  "fanlane.pause": { params: LaneParams; result: Reply };
  "fanlane.takeOver": { params: LaneParams; result: Reply };
  "fanlane.handBack": { params: LaneParams; result: Reply };
  "fanlane.branch": { params: BranchParams; result: Reply };
  "fanlane.export": { params: ExportParams; result: Reply };
  "fanlane.diff": { params: DiffParams; result: Reply };
  "fanlane.log": { params: LogParams; result: Reply };
  "fanlane.authority": { params: LaneParams; result: Reply };
  "fanlane.compare": { params: RunParams; result: Reply };
  "fanlane.check": { params: CheckParams; result: Reply };
  "fanlane.import": { params: ImportParams; result: Reply };
  "fanlane.stats": { params: StatsParams; result: Reply };
  "fanlane.startLane": { params: LanesParams; result: Reply };
  "fanlane.budget": { params: BudgetParams; result: Reply };
  "fanlane.gc": { params: DryRunParams; result: Reply };
  "fanlane.trust": { params: ConsentParams; result: Reply };
  "fanlane.agents": { params: Params; result: Reply };
  "fanlane.install": { params: InstallParams; result: Reply };
  "fanlane.doctor": { params: DoctorParams; result: Reply };
  "fanlane.image": { params: Params; result: Reply };
  "fanlane.confirm": { params: ConfirmParams; result: Reply };
}

export interface Notifications {
  "fanlane/overview": Overview;
  "fanlane/run": RunView;
  "fanlane/review": ReviewState;
  "fanlane/hunks": FileHunks;
  "fanlane/hunkChanges": HunkChanges;
  "fanlane/comments": Comments;
  "fanlane/attention": Attention;
  "fanlane/setupChanged": SetupChanged;
  "fanlane/written": Written;
}
