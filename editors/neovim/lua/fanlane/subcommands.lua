-- The subcommands of :Fanlane, and what each takes.

--- none: no argument. run: [RUN]. lane: [RUN] LANE, asked for if left out. either: [RUN] [LANE].
--- hunks: nothing for the hunk at the cursor, `file`, or [RUN] LANE. workspace: no run.
--- Words after those answer the action's question.
---@type table<string, "none"|"task"|"run"|"lane"|"either"|"hunks"|"workspace">
return {
  dashboard = 'run',
  run = 'task',
  actions = 'either',
  message = 'none',
  restart = 'none',

  review = 'either',
  ['stop-review'] = 'none',
  next = 'none',
  prev = 'none',
  cycle = 'none',
  preview = 'none',
  quickfix = 'none',
  accept = 'hunks',
  reject = 'hunks',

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
