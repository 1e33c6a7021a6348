-- The subcommands of :Fanlane, and what each takes.

--- none: no argument. run: [RUN]. lane: [RUN] LANE, asked for if left out. either: [RUN] [LANE].
--- hunks: the same, but of the run under review, and nothing means the hunk at the cursor. workspace: no run.
--- Words after those answer the action's question.
---@type table<string, "none"|"task"|"run"|"lane"|"either"|"hunks"|"workspace">
return {
  dashboard = 'run',
  run = 'task',
  actions = 'either',
  message = 'none',
  restart = 'none',
  runs = 'workspace',
  setup = 'none',
  login = 'none',
  demo = 'none',

  review = 'either',
  ['stop-review'] = 'none',
  next = 'none',
  prev = 'none',
  cycle = 'none',
  preview = 'none',
  quickfix = 'none',
  accept = 'hunks',
  reject = 'hunks',
  about = 'none',
  alternatives = 'none',
  edit = 'none',
  finish = 'none',
  ['keep-both'] = 'none',
  lines = 'none',
  menu = 'none',
  needs = 'none',
  take = 'hunks',
  ['undo-decision'] = 'none',
  versus = 'hunks',

  -- The rest are the server's action ids.
  allow = 'lane',
  answer = 'lane',
  authority = 'lane',
  branch = 'lane',
  diff = 'lane',
  ['diff-against'] = 'lane',
  export = 'lane',
  fork = 'lane',
  log = 'lane',
  network = 'lane',
  patch = 'lane',
  restore = 'lane',
  shell = 'lane',
  tests = 'lane',
  worktree = 'lane',

  cancel = 'either',
  discard = 'either',
  ['follow-up'] = 'either',

  again = 'run',
  agreed = 'run',
  check = 'run',
  ['check-lanes'] = 'run',
  compare = 'run',

  agents = 'workspace',
  doctor = 'workspace',
  import = 'workspace',
  stats = 'workspace',
  trust = 'workspace',
  undo = 'workspace',
  ['undo-log'] = 'workspace',
}
