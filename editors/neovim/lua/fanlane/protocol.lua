-- Generated from the server's models by `./dev types`. Do not edit.
---@meta

---@class fanlane.Phrase
---@field text string
---@field tone "plain"|"muted"|"working"|"warning"|"good"|"bad"|"size" How to colour it. `size` is two words: the lines added, and those removed.

---@class fanlane.Row
---@field label string
---@field value string

---@class fanlane.Section
---@field title string
---@field rows fanlane.Row[]

---@class fanlane.Table
---@field columns string[]
---@field rows fanlane.TableRow[]

---@class fanlane.TableRow
---@field lane string|nil
---@field cells string[]
---@field tones ("plain"|"muted"|"working"|"warning"|"good"|"bad"|"size")[] One for each cell, or none if all are plain.

---@class fanlane.FileChange
---@field path string For display, and for `fanlane.content`.
---@field uri string Of the user's own file, which need not exist.
---@field change "added"|"modified"|"deleted"
---@field version string Changes when the content of either side does.
---@field hunks fanlane.HunkInLane[] None of those that do more than this file's diff shows, and none against another lane.

---@class fanlane.HunkInLane
---@field id string
---@field state "pending"|"accepted"|"rejected"|"conflict"
---@field warning string Its label, if it has a flag or is in conflict.
---@field start integer|nil
---@field end integer|nil Its lines in the lane's version, from 0, and `end` is excluded. Null if it is decided only with its file.

---@class fanlane.LaneChanges
---@field files fanlane.FileChange[] The first 500.
---@field more_files integer
---@field live boolean The lane is at work, so these are its files as they are now, with no hunks to accept.

--- The open hunks of one file under review, in order.
---@class fanlane.FileHunks
---@field run string
---@field uri string
---@field path string
---@field exists boolean
---@field version integer|nil That of the text in which they were placed. Null if that was the file on disk.
---@field hunks fanlane.Hunk[]
---@field more integer How many follow those, in a file with too many to send on each keystroke. They come as others are decided.

--- Its texts are exact, and so not fit for display as they are.
---@class fanlane.Hunk
---@field id string
---@field path string
---@field kind "lines"|"file"
---@field lanes string[]
---@field flags string[]
---@field state "pending"|"accepted"|"rejected"|"conflict"
---@field start integer
---@field end integer Lines `start` to `end` of the file as it is now give way. They count from 0; `end` is excluded.
---@field label string Who proposes it, what it does to a whole file, its flags and what is in its way, as one line.
---@field reason string For a conflict, what is in the way.
---@field has_lost boolean Whether it is in conflict with an alternative that the user has accepted.
---@field place integer Alternatives have the same number, and come one after the other, the likeliest first.
---@field needs string[] The hunks that define or import the names that it uses: those of the lane in view, or else of all its lanes.
---@field scope string The function or class that it is in, such as `Session.send`.
---@field is_new boolean Its lane has made it since the user last looked.
---@field finding "unneeded"|"needed"|"unclear"|"untried"|"kept"|nil What `fanlane.unneeded` found, in the lane in view or else the first that was searched. `label` words it.
---@field rivals string[] The hunks that cannot be taken together with this one.
---@field old_text string
---@field new_text string|nil Null for the deletion of a file, and for content that is not text. Empty for a rename or a mode.
---@field crlf boolean Whether all of its file's lines end in CRLF.
---@field left_out string What accepting it does beyond what the texts say. Empty if they are whole.

--- `FileHunks`, as a change to the last list. The list is empty while the file is not among the review's `files`.
---@class fanlane.HunkChanges
---@field run string
---@field uri string
---@field path string
---@field exists boolean
---@field version integer|nil
---@field splices fanlane.Splice[] One after the other, they make up the new list.
---@field is_alone boolean Nothing else has changed, so no `fanlane/review` follows.

--- All of a hunk but its text.
---@class fanlane.HunkHeading
---@field id string
---@field path string
---@field kind "lines"|"file"
---@field lanes string[]
---@field flags string[]
---@field state "pending"|"accepted"|"rejected"|"conflict"
---@field start integer
---@field end integer Lines `start` to `end` of the file as it is now give way. They count from 0; `end` is excluded.
---@field label string Who proposes it, what it does to a whole file, its flags and what is in its way, as one line.
---@field reason string For a conflict, what is in the way.
---@field has_lost boolean Whether it is in conflict with an alternative that the user has accepted.
---@field place integer Alternatives have the same number, and come one after the other, the likeliest first.
---@field needs string[] The hunks that define or import the names that it uses: those of the lane in view, or else of all its lanes.
---@field scope string The function or class that it is in, such as `Session.send`.
---@field is_new boolean Its lane has made it since the user last looked.
---@field finding "unneeded"|"needed"|"unclear"|"untried"|"kept"|nil What `fanlane.unneeded` found, in the lane in view or else the first that was searched. `label` words it.

--- A hunk as it is drawn in its file.
---@class fanlane.InlineHunk
---@field id string
---@field path string
---@field kind "lines"|"file"
---@field lanes string[]
---@field flags string[]
---@field state "pending"|"accepted"|"rejected"|"conflict"
---@field start integer
---@field end integer Lines `start` to `end` of the file as it is now give way. They count from 0; `end` is excluded.
---@field label string Who proposes it, what it does to a whole file, its flags and what is in its way, as one line.
---@field reason string For a conflict, what is in the way.
---@field has_lost boolean Whether it is in conflict with an alternative that the user has accepted.
---@field place integer Alternatives have the same number, and come one after the other, the likeliest first.
---@field needs string[] The hunks that define or import the names that it uses: those of the lane in view, or else of all its lanes.
---@field scope string The function or class that it is in, such as `Session.send`.
---@field is_new boolean Its lane has made it since the user last looked.
---@field finding "unneeded"|"needed"|"unclear"|"untried"|"kept"|nil What `fanlane.unneeded` found, in the lane in view or else the first that was searched. `label` words it.
---@field added string[] Its new lines, with invisible characters spelled out and any cut marked. Empty for a whole file.
---@field remarks string[] To be shown below those: what they leave out, and what an eye would miss.
---@field sample string Its change in a few words, such as `verify → verify_ssl`, for a list.
---@field number integer From 1, as in "7 of 54". Deciding on others does not change it, and alternatives share it.
---@field removed_marks fanlane.Mark[] In the user's lines. Empty if the two sides have too little in common.
---@field added_marks fanlane.Mark[] In `added`.
---@field in_line fanlane.WordEdit[] The whole hunk as edits inside the user's lines, if it is small enough to be read that way.
---@field links fanlane.Link[]
---@field hidden_alternatives integer How many other lanes' hunks at this place `fanlane.review` with `alternatives` would show.
---@field can_keep_both boolean It only adds lines, and so does a rival at the same place.
---@field file_action string For a whole file: create, delete, replace, mode, rename, convert, bulk or revision.
---@field shown_as "text"|"image"|"notebook"|"binary"

--- A hunk that is not in the project, though an accepted one needs it.
---@class fanlane.Lack
---@field hunk string
---@field uri string
---@field message string
---@field action fanlane.Action Accepts it, with what it needs in turn.

---@class fanlane.Link
---@field hunk string One that is needed. It is open if a file under review has it.
---@field names string[] What it defines or imports.
---@field path string

--- Changed words. Columns count code points from 0, and `end` is excluded.
---@class fanlane.Mark
---@field line integer From the hunk's first line, which is 0.
---@field start integer
---@field end integer

---@class fanlane.ReviewState
---@field run string|nil Null when nothing is under review.
---@field lane string|nil
---@field files string[] The URIs of the files with open hunks, in order. Forget the hunks of any other.
---@field open integer
---@field summary string
---@field total integer The highest `number`, of open and decided hunks.
---@field alternatives boolean Whether other lanes' hunks are shown beside those of `lane`.
---@field headline string The lane, its agent, its rank and its tests, as one line.
---@field about fanlane.Row[] The same at length, with the lane's own summary, which can have several lines.
---@field mix fanlane.Phrase|nil For a status line: the check of what was accepted, under way or done.
---@field lacks fanlane.Lack[]
---@field unsaved string[] The URIs of this window's files that hold an accept and have not been saved since.
---@field notes string[] Such as that an accept waits unsaved in another window.
---@field last_steps fanlane.Action[] To offer, after saving, once no hunk is open.

--- Hunks `first` to `first + count` of the file's last list, from 0, and then some that were not in it.
---@class fanlane.Splice
---@field first integer
---@field count integer
---@field lines integer To be added to the `start` and `end` of each of the former.
---@field places integer To be added to the `place` of each of them.
---@field hunks fanlane.InlineHunk[]

--- These columns of the user's line give way to `text`. Either can be empty.
---@class fanlane.WordEdit
---@field line integer From the hunk's first line, which is 0.
---@field start integer
---@field end integer
---@field text string

---@class fanlane.PageError
---@field kind "exception"|"console"|"request"
---@field label string The kind, in words.
---@field text string
---@field place string The path of the script that it came from, if that is known.
---@field on_base boolean Whether the base's page has it too.

---@class fanlane.PagePictures
---@field path string
---@field pictures fanlane.Picture[] The base's first.

---@class fanlane.Picture
---@field lane string|nil Null for the base.
---@field title string
---@field state "waiting"|"missing"|"failed"|"taken" It is `missing` if it was never taken or is outdated, and nothing is taking it.
---@field summary fanlane.Phrase[] How it differs from the base's, and its errors. Or else why there is no picture.
---@field file string|nil The path of a PNG, which never changes.
---@field width integer
---@field height integer
---@field regions fanlane.Region[] Where it differs from the base's.
---@field errors fanlane.PageError[] Those that the base lacks come first.
---@field notes string[]
---@field output string The end of what the app's command printed, if the page failed or has new errors.
---@field live fanlane.Action|nil Opens the page in a sandboxed browser.

---@class fanlane.Previews
---@field command string
---@field settled boolean False while pictures are being taken, or wait for lanes.
---@field pages fanlane.PagePictures[]
---@field actions fanlane.Action[]

--- In the picture's pixels.
---@class fanlane.Region
---@field x integer
---@field y integer
---@field width integer
---@field height integer

--- Something that the user can do. An editor offers it without knowing what it means.
---@class fanlane.Action
---@field id string Stable, so that a key or a button can be bound to it.
---@field title string
---@field command string
---@field arguments table<string, any>
---@field input fanlane.Input|nil
---@field confirm boolean Run it with `dry_run` first, show that reply, and go on with its `shown` only if the user agrees.

--- Sent once, when a lane blocks, fails or is denied a host, when the check cannot run, and when lanes finish.
---@class fanlane.Attention
---@field run string
---@field lane string|nil
---@field level "info"|"warning"|"error"
---@field message string
---@field actions fanlane.Action[]

---@class fanlane.Document
---@field title string
---@field language "diff"|"markdown"|"text"
---@field text string
---@field run string|nil The run that it is about.
---@field source fanlane.Source|nil Given if the text can change with the run's `revision`.
---@field links fanlane.TextLink[]
---@field live boolean It is the diff of a lane at work, which cannot be accepted.

--- What the form for a new run holds at first.
---@class fanlane.Draft
---@field task string
---@field choice fanlane.Choice
---@field attach string[]
---@field more table<string, any> Arguments that the form has no field for. Add them to those of `fanlane.plan` and `fanlane.run`.
---@field folder string|nil The URI to give as `folder`.

---@class fanlane.Input
---@field argument string The name under which the user's answer is added to the action's arguments.
---@field prompt string
---@field kind "line"|"text"|"choice"|"file"|"secret"|"message"|"lanes" `text` may have several lines. `file` is an absolute path. `secret` is masked, and kept in no history. `message` is text for an agent: it completes paths after `@`, and the action also takes `attachments`. `lanes` is a list of some of `options`.
---@field options string[]
---@field value string What the box holds at first.
---@field may_be_empty boolean

---@class fanlane.Menu
---@field actions fanlane.Action[]
---@field title string Names the run or the lane, for the picker.

--- One of fanlane's own pages, to be shown in a panel or in the user's browser.
---@class fanlane.Page
---@field title string
---@field url string On this machine's loopback. It holds a token, so keep it out of logs.
---@field launch_url string Leads there once, within two minutes. Start a browser with this, as others can read its command line.

--- The `data` of a failed command's error.
---@class fanlane.Refusal
---@field actions fanlane.Action[] The ways forward, such as taking the lane's side of a conflict.

--- What came of a command. An editor shows each part that is there.
---@class fanlane.Reply
---@field message string
---@field lines string[] Detail below the message. For a dry run, exactly what would be written.
---@field document fanlane.Document|nil To be shown read-only.
---@field file string|nil The URI of a file to open read-only, and to follow as it grows.
---@field terminal string[]|nil A program and its arguments, to run in a terminal with no shell between.
---@field actions fanlane.Action[] What the user may want next.
---@field is_choice boolean The actions are what was asked for. A plugin lists them to pick from, in place of `lines`.
---@field shown string|nil After a dry run. Add it to the arguments once the user agrees, so that what is done is what they saw.
---@field go_to string|nil The hunk to show next, such as one that is now needed, or open again.
---@field folder string|nil The URI of another project, to be opened. The demo's is one.
---@field draft fanlane.Draft|nil Open the form for a new run with this in it.
---@field page fanlane.Page|nil

---@class fanlane.Source
---@field revision integer That of the run when the document was made.
---@field action fanlane.Action Its reply has the document as it is now.

--- A part of a document's text that names one of the user's files. All count from 0, and columns in code points.
---@class fanlane.TextLink
---@field row integer
---@field start integer
---@field end integer
---@field uri string
---@field line integer|nil

--- fanlane has changed these files on disk. Reload their unmodified buffers.
---@class fanlane.Written
---@field uris string[]

---@class fanlane.ChangedFile
---@field path string For display, and for `fanlane.content`.
---@field uri string Of the user's own file, which need not exist.
---@field change "added"|"modified"|"deleted"

---@class fanlane.Check
---@field state "passed"|"failed"|"error"
---@field passed integer|nil
---@field failed integer|nil
---@field skipped integer|nil
---@field summary string One line for display.

---@class fanlane.Comparison
---@field order string[] Lane ids, best first. No referee is among them.
---@field settled boolean False while a lane or a check is under way.
---@field pick string|nil The lane that the evidence favours, if any does. Null until the comparison is complete.
---@field headline string The pick, or why there is none, as one line.
---@field verdicts fanlane.Verdict[] In that order, why each lane stands where it does.
---@field same string[][] Groups of lanes with the same result.
---@field table fanlane.Table
---@field grid fanlane.Table|nil A row for each lane's new tests, and a column for each result that they were run on.
---@field question fanlane.OpenQuestion|nil
---@field previews fanlane.Previews|nil
---@field referees fanlane.Referee[]
---@field referee_offer string Why a referee could help now, if it could. The run's action `referee` starts one.
---@field unneeded fanlane.Unneeded|nil
---@field notes string[]

---@class fanlane.Content
---@field text string For a file that is not text, a line that says so.
---@field base64 string|nil Its exact bytes, if those were asked for and it exists.

---@class fanlane.Edge
---@field source string
---@field target string
---@field label string What crosses it.

---@class fanlane.Footprint
---@field method string overlay, reflink, copy or direct.
---@field seconds number
---@field bytes_allocated integer

---@class fanlane.Lane
---@field id string
---@field agent string
---@field model string|nil
---@field provider string
---@field image string|nil
---@field state "queued"|"preparing"|"running"|"blocked"|"checking"|"done"|"failed"|"cancelled"|"timed_out"|"interrupted"
---@field reason string
---@field action string What it did last.
---@field added integer
---@field removed integer
---@field files integer
---@field check fanlane.Check|nil
---@field seconds number
---@field tokens integer
---@field cost number|nil In USD. Null if a model had no known price.
---@field payers string[]
---@field turn integer
---@field parent string|nil The lane that it was forked from.
---@field question fanlane.Question|nil
---@field denied_hosts string[]
---@field workspace fanlane.Footprint|nil
---@field cpus number|nil
---@field memory integer|nil With `cpus`, what it uses now, where its provider can tell.
---@field published table<string, integer> For each published port of the lane's, the port of the host's loopback that leads to it.
---@field control "agent"|"paused"|"user"|nil Who acts in a browser lane, while it can be watched. `user` has taken over. Its state stays as it was.
---@field sandbox_kept boolean
---@field uncollected boolean Its changes could not be collected yet, so its size and its hunks say nothing of its work.
---@field notes string[]
---@field open_hunks integer
---@field headline string Its state, time, diff size and last action or reason, as one line.
---@field headline_parts fanlane.Phrase[] The same, part by part. The first is its state.
---@field transcript string The file URI of a text file that grows while the lane runs.
---@field standing "pick"|"passed"|"failed"|"unjudged"|"unchanged"|nil How its work stands once it is done, for an icon. Only a `RunView` names the pick.
---@field name string Its agent and model, shortened so that it differs early from the run's other ones.
---@field summary string The agent's last words of its latest turn.
---@field waiting string[] The first words of each follow-up that starts by itself when the lane is free.
---@field held_back string[] Those of the ones that a cancel or a dead runner has stopped.
---@field conversation string Changes whenever the result of `fanlane.conversation` may have.

---@class fanlane.LaneDetail
---@field about fanlane.Row[] What it did: its summary, its verdict, and the cause if it crashed. A value can have several lines.
---@field card fanlane.Section[]
---@field files fanlane.ChangedFile[] The first 500.
---@field more_files integer
---@field tests fanlane.Row[]
---@field network fanlane.Table The latest requests.
---@field actions fanlane.Action[]

---@class fanlane.Lineage
---@field nodes fanlane.Node[]
---@field edges fanlane.Edge[]

---@class fanlane.Node
---@field id string
---@field kind "task"|"snapshot"|"cache"|"broker"|"lane"|"review"
---@field label string
---@field detail string
---@field lane string|nil

--- A test on which the best lanes contradict each other. Only the user can say which side is right.
---@class fanlane.OpenQuestion
---@field id string
---@field text string
---@field place string
---@field source string The test's file and line, and its code. Both are empty if it cannot be found.
---@field sides fanlane.Row[] The lanes that pass it, then those that fail it, with what the runner said.
---@field answers fanlane.Action[]

---@class fanlane.Overview
---@field runs string[] The workspace's latest runs, and those opened with `fanlane.open`, newest first. Forget any other.
---@field status string For a status line. Empty when nothing runs or waits for review.
---@field level "idle"|"working"|"blocked"|"ready"

---@class fanlane.Question
---@field id string
---@field text string
---@field options string[]
---@field free_text boolean
---@field request string[]|nil If it is the gate that asks, the first lines of what would be sent.

--- A lane that wrote tests to tell the others apart.
---@class fanlane.Referee
---@field lane string
---@field title string
---@field finding string What its tests show, and whether they count.
---@field opinion string Its last words. Show them as an opinion: they rank nothing.
---@field actions fanlane.Action[]

---@class fanlane.Run
---@field id string
---@field task string
---@field state "running"|"finished"
---@field runner_pid integer|nil
---@field lanes fanlane.Lane[]
---@field project string
---@field created number Seconds since 1970.
---@field direct boolean
---@field snapshot fanlane.Snapshot
---@field check_command string|nil
---@field mix "untested"|"passed"|"failed"|"error"|nil The check of the project with its accepted hunks. Null until a hunk is accepted or the mix is checked.
---@field notes string[]
---@field summary string How its lanes stand, as one line.
---@field revision integer Changes whenever a lane's result or a decision does. A diff that is on display should then be fetched again.

---@class fanlane.RunEntry
---@field id string
---@field title string Tells it from the project's other runs, even if their tasks begin alike.
---@field detail string Its age and how its lanes stand.
---@field task string

---@class fanlane.RunList
---@field runs fanlane.RunEntry[] Newest first.
---@field more integer

--- All that is drawn of one run.
---@class fanlane.RunView
---@field run fanlane.Run
---@field title string
---@field lineage fanlane.Lineage
---@field comparison fanlane.Comparison

---@class fanlane.Snapshot
---@field files integer
---@field bytes integer
---@field seconds number
---@field bytes_allocated integer
---@field unsaved string[]
---@field included string[]
---@field left_out string[]

--- The hunks of one lane that no test needs.
---@class fanlane.Unneeded
---@field lane string
---@field text string What was found, how far the search is, or what one would cost.
---@field hunks string[]|nil The lane passes its tests without all of these together. Null until it has been searched.
---@field untried string[]
---@field actions fanlane.Action[]

---@class fanlane.Verdict
---@field lane string
---@field reason string
---@field summary string The lane's own last words.

---@class fanlane.AgentOption
---@field name string
---@field usable boolean
---@field detail string Its version and whose key pays, or what is missing and the fix.
---@field models string[] Those that the tiers name. Any other may be typed.

---@class fanlane.McpOption
---@field name string
---@field usable boolean
---@field detail string What it runs or where it is, or why it is refused.

---@class fanlane.Options
---@field project string
---@field choice fanlane.Choice The project's last one, or else the default. It has no lanes if no agent is usable.
---@field agents fanlane.AgentOption[]
---@field tiers string[]
---@field templates string[]
---@field providers string[]
---@field networks string[]
---@field mcp fanlane.McpOption[] The user's own MCP servers, for `Choice.mcp`.
---@field preview string|nil A command that seems to serve the project's app. Offer it for `Choice.preview`, and never fill it in unasked.

---@class fanlane.Paths
---@field paths string[] From the project's root, the best match first.

--- What a run would be. Nothing has been spent.
---@class fanlane.Plan
---@field lanes integer
---@field rows fanlane.Row[]
---@field notes string[]
---@field actions fanlane.Action[] Such as trusting the project's file. Plan again after one.
---@field shown string Give it to `fanlane.run`, which then starts this plan or refuses.

---@class fanlane.Provider
---@field name string
---@field usable boolean
---@field reason string
---@field warnings string[]
---@field capabilities string[]
---@field checks fanlane.ProviderCheck[] Those of the conformance suite, if it was asked for.

---@class fanlane.ProviderCheck
---@field name string
---@field state "passed"|"failed"|"unsupported"
---@field detail string

--- The way from an installed server to a first run.
---@class fanlane.Setup
---@field ready boolean Whether an agent can run.
---@field steps fanlane.SetupStep[]

--- A key was stored or forgotten, or something was installed. Ask again for the set-up and a form's options.
---@class fanlane.SetupChanged

---@class fanlane.SetupStep
---@field id "sandbox"|"node"|"agent"|"key"|"demo"
---@field title string
---@field done boolean
---@field detail string What was found, or what is missing. It names no flag.
---@field actions fanlane.Action[] Each does the whole step, the likeliest first.

--- Context for an agent. It has a `uri` alone, or `text`, or `base64`.
---@class fanlane.Attachment
---@field kind "file"|"selection"|"image"|"diagnostics"|"test"
---@field uri string|nil
---@field name string|nil
---@field text string|nil For a file, that of its unsaved buffer.
---@field base64 string|nil
---@field start integer|nil A selection's first line, from 0.

---@class fanlane.Comment
---@field id integer
---@field lane string|nil Null if it is for all lanes.
---@field hunk string|nil
---@field uri string
---@field path string
---@field start integer
---@field end integer Lines of the user's file as it is now, from 0. `end` is excluded.
---@field text string

--- All of a run's comments that wait to be sent.
---@class fanlane.Comments
---@field run string
---@field comments fanlane.Comment[]
---@field actions fanlane.Action[] The ways to send them.

---@class fanlane.Conversation
---@field run string
---@field lane string
---@field title string
---@field entries fanlane.Entry[]
---@field earlier integer How many entries before those are left out.
---@field reply fanlane.Action|nil Sends a follow-up, or answers the agent's question.
---@field actions fanlane.Action[]

---@class fanlane.Entry
---@field turn integer
---@field kind "user"|"waiting"|"message"|"thought"|"plan"|"tool"|"notice" `waiting` is a follow-up that has not had its turn.
---@field text string
---@field output string The end of what a tool printed.
---@field links fanlane.FileLink[]
---@field actions fanlane.Action[] Such as rewinding to here.

---@class fanlane.FileLink
---@field label string As it stands in the entry's text, if it does.
---@field uri string Of the user's own file, which need not exist.
---@field path string
---@field line integer|nil From 0.

--- What to fan a task out to. An editor remembers this much from one run to the next.
---@class fanlane.Choice
---@field agents string[] Each is NAME or NAME:MODEL.
---@field commands string[]
---@field count integer|nil
---@field mix string|nil
---@field template string|nil
---@field providers string[]
---@field network string|nil
---@field check string|nil The test command. Without one it is detected, and an empty one runs no tests.
---@field time_limit string|nil
---@field budget number|nil
---@field ask boolean|nil
---@field mcp string[] The user's MCP servers that lanes get.
---@field until_pass boolean Lanes start in turn, the cheapest first, until one has real evidence.
---@field retry boolean|nil A lane that breaks tests gets its failures back, for one more turn.
---@field total_budget number|nil For all of the run's lanes together.
---@field referee_budget number|nil With one, a referee starts by itself when the best lanes are level.
---@field browser boolean
---@field preview string|nil The command that serves the app. Without one the configuration's counts, and an empty one takes no pictures.
---@field pages string[] The paths of the app that are photographed.
---@field gpu boolean

---@class fanlane.Params
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.

---@class fanlane.Selection
---@field uri string
---@field start integer Its first line, from 0.
---@field text string

---@class fanlane.Previewed
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field shown? string|nil From the preview that the user agreed to. If it would now do anything else, it is refused.

---@class fanlane.DryRunParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field shown? string|nil From the preview that the user agreed to. If it would now do anything else, it is refused.
---@field dry_run? boolean

---@class fanlane.StartParams
---@field agents? string[] Each is NAME or NAME:MODEL.
---@field commands? string[]
---@field count? integer|nil
---@field mix? string|nil
---@field template? string|nil
---@field providers? string[]
---@field network? string|nil
---@field check? string|nil The test command. Without one it is detected, and an empty one runs no tests.
---@field time_limit? string|nil
---@field budget? number|nil
---@field ask? boolean|nil
---@field mcp? string[] The user's MCP servers that lanes get.
---@field until_pass? boolean Lanes start in turn, the cheapest first, until one has real evidence.
---@field retry? boolean|nil A lane that breaks tests gets its failures back, for one more turn.
---@field total_budget? number|nil For all of the run's lanes together.
---@field referee_budget? number|nil With one, a referee starts by itself when the best lanes are level.
---@field browser? boolean
---@field preview? string|nil The command that serves the app. Without one the configuration's counts, and an empty one takes no pictures.
---@field pages? string[] The paths of the app that are photographed.
---@field gpu? boolean
---@field task string
---@field order? ("agent"|"command")[] How `agents` and `commands` take turns, as lanes are lettered in that order. By default agents come first.
---@field images? string[]
---@field allow_hosts? string[]
---@field allow_ports? integer[]
---@field credentials? string[]
---@field include? string[]
---@field setup? string|nil
---@field memory? string|nil
---@field disk? string|nil
---@field parallel? integer|nil
---@field revision? string|nil
---@field direct? boolean
---@field publish? integer[]
---@field keep_sandbox? boolean
---@field cross_tests? boolean|nil
---@field attach? string[] Paths of files for the agents to read.
---@field plan? boolean Lanes plan, and edit nothing.
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field shown? string|nil From the preview that the user agreed to. If it would now do anything else, it is refused.
---@field selection? fanlane.Selection|nil Added to the task as context.
---@field attachments? fanlane.Attachment[]

---@class fanlane.RunParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.

---@class fanlane.LanesParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane? string|nil Without one, every lane.

---@class fanlane.LaneParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane string

---@class fanlane.PreviewParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field preview? string|nil The command that serves the app. Without one it is the run's, or else the configuration's.
---@field pages? string[]|string In place of the run's. One text has blanks between them.
---@field again? boolean Also take those that are current.
---@field show? boolean Reply with the page that has them.

--- Its `lane` may be `base`.
---@class fanlane.LiveParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane string
---@field page? integer Which of the run's pages is opened, from 1.

---@class fanlane.ActionsParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string|nil
---@field lane? string|nil
---@field hunk? string|nil What can be done with this hunk of the run, as seen from `lane`, and with its file.

---@class fanlane.ReviewParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane? string|nil Without one, every lane.
---@field stop? boolean
---@field best? boolean Open on the pick. If there is none, the reply is a choice of lanes.
---@field alternatives? boolean Show the other lanes' hunks beside those of `lane`.

---@class fanlane.HunkParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field hunk string

---@class fanlane.HunksParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane? string|nil Without one, every lane.
---@field hunks? string[]
---@field files? string[] URIs, or paths from the project's root.

---@class fanlane.RejectParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane? string|nil Without one, every lane.
---@field hunks? string[]
---@field files? string[] URIs, or paths from the project's root.
---@field unneeded? boolean The lane's hunks that no test needs.

--- Without `lane`, it is about the pick.
---@class fanlane.UnneededParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane? string|nil Without one, every lane.
---@field runs? integer At most so many runs of the check.

---@class fanlane.AcceptParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field shown? string|nil From the preview that the user agreed to. If it would now do anything else, it is refused.
---@field dry_run? boolean
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane? string|nil Without one, every lane.
---@field hunks? string[]
---@field files? string[] URIs, or paths from the project's root.
---@field without_unneeded? boolean Take all of the lane but the hunks that no test needs.
---@field swept? boolean `hunks` are all those of a range of lines, and not each one's choice. Only one lane's are taken.
---@field agreed? boolean Take what most lanes agree on.
---@field theirs? boolean Take the lane's side of a conflict.
---@field allow_secrets? boolean
---@field with_needs? boolean Also take the hunks that the chosen ones need.
---@field instead? boolean Take `files` as `lane` has them, in place of what was accepted there from other lanes.
---@field ours? boolean Reject the hunks that are in conflict, and take the others.
---@field skip_conflicts? boolean Leave the hunks that are in conflict open, and take the others.
---@field skip_check? boolean With `agreed`, write them without running the check first.

--- Accepts a hunk in another form. Give `text`, or `both`, or either list of lines.
---@class fanlane.AdjustParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field shown? string|nil From the preview that the user agreed to. If it would now do anything else, it is refused.
---@field dry_run? boolean
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field hunk string
---@field text? string|nil What its lines give way to, in place of the lane's text.
---@field added? integer[]|nil Which of its new lines go in, from 0. Without `removed`, the old lines that they stand for go.
---@field removed? integer[]|nil Which of its old lines go, from 0. Without `added`, the new lines that stand for them go in.
---@field both? boolean Keep it together with the rival that adds other lines at the same place, accepted already or not.
---@field rival? string|nil With `both`, which one, if several are open.
---@field allow_secrets? boolean

---@class fanlane.ConsentParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field shown? string|nil From the preview that the user agreed to. If it would now do anything else, it is refused.
---@field dry_run? boolean
---@field yes? boolean Consent to whatever it turns out to do, for a client that has shown no preview.

---@class fanlane.UndoParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field shown? string|nil From the preview that the user agreed to. If it would now do anything else, it is refused.
---@field dry_run? boolean
---@field accept? integer|nil Its number in the log. Without one, the last.
---@field partly? boolean Take back what is still as it was accepted, and forget the rest.
---@field log? boolean Only list the accepts that can be undone.

---@class fanlane.DiscardParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field shown? string|nil From the preview that the user agreed to. If it would now do anything else, it is refused.
---@field dry_run? boolean
---@field yes? boolean Consent to whatever it turns out to do, for a client that has shown no preview.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane? string|nil Without one, every lane.

---@class fanlane.TextParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane? string|nil Without one, every lane.
---@field text string
---@field budget? number|nil A new cap, which counts all of a lane's turns.

---@class fanlane.FollowUpParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane? string|nil Without one, every lane.
---@field text? string May be empty if comments wait.
---@field budget? number|nil A new cap, which counts all of a lane's turns.
---@field attach? string[]
---@field attachments? fanlane.Attachment[]
---@field steer? boolean Reach a busy lane now, rather than after its turn.
---@field refresh? "no"|"ask"|"first" If the project has moved on, `ask` is refused with both ways forward.
---@field held_back? boolean Also send the follow-ups that a cancel or a dead runner has held back.
---@field drop? boolean Send nothing, and take back the follow-ups that have not had their turn.

--- Adds a comment on `hunk`, or on lines of `file`. With `comment`, changes that one, and no text removes it.
---@class fanlane.CommentParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane? string|nil Without one, every lane.
---@field text? string
---@field hunk? string|nil
---@field file? string|nil A URI, or a path from the project's root.
---@field start? integer|nil
---@field end? integer|nil Lines of the user's file, from 0. `end` is excluded.
---@field comment? integer|nil

---@class fanlane.RewindParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane string
---@field turn? integer|nil Without one, the reply is a choice of the lane's saved turns.

---@class fanlane.QuestionParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field answer? "yes"|"no"|"neither"|"skip"|nil Whether the test expects the right thing. Without one, the reply shows the question.
---@field about? string|nil The question's id. If the question is another by now, the answer is refused.
---@field undo? boolean Take the last answer back.

---@class fanlane.BudgetParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field amount string The new total in USD, as the user typed it.

---@class fanlane.StatsParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field draft? boolean Reply with a draft of a run with the agents that have earned their place.

---@class fanlane.CombineParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lanes? string[] The one to fork, then the others.
---@field text? string Without any, the reply's one action asks for it.

---@class fanlane.RefereeParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field agent? string|nil NAME or NAME:MODEL. With neither this nor `command`, the reply is a choice of them.
---@field command? string|nil
---@field budget? number|nil

---@class fanlane.CommitParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field shown? string|nil From the preview that the user agreed to. If it would now do anything else, it is refused.
---@field dry_run? boolean
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field message? string|nil Without one, the reply is a choice of branches, each with a drafted message.
---@field branch? string|nil
---@field run_hooks? boolean Run the user's hooks, though an accepted hunk is flagged `runs-on-host`.
---@field no_hooks? boolean
---@field with_mine? boolean Commit a file whole if a hunk in it rests on the user's uncommitted work.

---@class fanlane.LaneTextParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane string
---@field text string

---@class fanlane.ForkParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane string
---@field text string
---@field budget? number|nil

---@class fanlane.AnswerParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane string
---@field text? string|nil Without one, the reply shows the request that waits at the gate, and offers the answers.
---@field question? string|nil The id of the question that this answers. If the lane has moved on to another, it is refused.

---@class fanlane.AllowParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane string
---@field host string

---@class fanlane.BranchParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field shown? string|nil From the preview that the user agreed to. If it would now do anything else, it is refused.
---@field dry_run? boolean
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane string
---@field name string

---@class fanlane.ExportParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field shown? string|nil From the preview that the user agreed to. If it would now do anything else, it is refused.
---@field dry_run? boolean
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane string
---@field worktree? boolean
---@field patch? boolean
---@field to? string|nil

---@class fanlane.DiffParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane? string|nil Without one, every lane.
---@field against? string|nil
---@field hunk? string|nil One hunk, rather than a lane.
---@field since_seen? boolean Only what the lane has changed since the user last looked.

---@class fanlane.ChangesParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane string
---@field against? string|nil Another lane, to compare with in place of the snapshot.

---@class fanlane.LogParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane string
---@field network? boolean
---@field check? boolean

---@class fanlane.ContentParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field lane string
---@field path string
---@field base? boolean The file as the snapshot has it, rather than as the lane left it.
---@field for_display? boolean Spell out what a diff of the two would hide: invisible characters, padding, and changes of blanks alone.
---@field exact? boolean Give its bytes, as for an image or a notebook.
---@field against? string|nil With `base`, the file as this other lane left it.
---@field hunk? string|nil The file as accepting this hunk would leave it. With `base`, as the user has it now.

---@class fanlane.CheckParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field run? string
---@field offered_for? string|nil Set in an `Action`. If its lanes have moved on since, it is refused.
---@field check? string|nil A command other than the run's.
---@field lanes? boolean Check the base and every lane again, with today's settings and those below, rather than the accepted hunks.
---@field include? string[]
---@field allow_hosts? string[]
---@field allow_ports? integer[]
---@field time_limit? string|nil
---@field memory? string|nil

---@class fanlane.ImportParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field patch string The path of a patch, or of a folder whose .patch and .diff files each become a lane.

---@class fanlane.InstallParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field agent? string|nil Or "node", "sandbox" or "browser". Without one, the reply is a choice of agents.
---@field package? string|nil The path of a .tgz from `npm pack`, or of a folder of them, to install in place of the pinned versions.

---@class fanlane.LoginParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field name? string|nil The credential. Without one, the reply is a choice of them.
---@field key? string|nil Without one, the reply's action asks for it. Nothing that the server sends holds it.
---@field address? string|nil Where the user was told that the key would go.
---@field held? string|nil Stands for a key that was given and not yet kept.
---@field file? boolean Keep it in a file, not in the keyring.
---@field forget? boolean
---@field show? boolean Only list where each key comes from.

---@class fanlane.SearchParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field query? string
---@field limit? integer

---@class fanlane.DoctorParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field providers? string[]
---@field verify? boolean Also run the conformance checks on each that is usable.

---@class fanlane.ConfirmParams
---@field folder? string|nil The URI of a file or folder, which picks one of several workspace folders. The first is the default.
---@field action fanlane.Action

---@alias fanlane.Command
---| "fanlane.setup" # fanlane.Params -> fanlane.Setup
---| "fanlane.login" # fanlane.LoginParams -> fanlane.Reply
---| "fanlane.demo" # fanlane.Params -> fanlane.Reply
---| "fanlane.options" # fanlane.Params -> fanlane.Options
---| "fanlane.plan" # fanlane.StartParams -> fanlane.Plan
---| "fanlane.run" # fanlane.StartParams -> fanlane.Run
---| "fanlane.paths" # fanlane.SearchParams -> fanlane.Paths
---| "fanlane.runs" # fanlane.SearchParams -> fanlane.RunList
---| "fanlane.open" # fanlane.RunParams -> fanlane.Run
---| "fanlane.plans" # fanlane.RunParams -> fanlane.Reply
---| "fanlane.implement" # fanlane.LaneParams -> fanlane.Reply
---| "fanlane.again" # fanlane.LanesParams -> fanlane.Reply
---| "fanlane.status" # fanlane.RunParams -> fanlane.Run
---| "fanlane.actions" # fanlane.ActionsParams -> fanlane.Menu
---| "fanlane.inspect" # fanlane.LaneParams -> fanlane.LaneDetail
---| "fanlane.changes" # fanlane.ChangesParams -> fanlane.LaneChanges
---| "fanlane.content" # fanlane.ContentParams -> fanlane.Content
---| "fanlane.review" # fanlane.ReviewParams -> fanlane.Reply
---| "fanlane.accept" # fanlane.AcceptParams -> fanlane.Reply
---| "fanlane.adjust" # fanlane.AdjustParams -> fanlane.Reply
---| "fanlane.hunk" # fanlane.HunkParams -> fanlane.Hunk
---| "fanlane.undoDecision" # fanlane.RunParams -> fanlane.Reply
---| "fanlane.unneeded" # fanlane.UnneededParams -> fanlane.Reply
---| "fanlane.reject" # fanlane.RejectParams -> fanlane.Reply
---| "fanlane.restore" # fanlane.HunksParams -> fanlane.Reply
---| "fanlane.undo" # fanlane.UndoParams -> fanlane.Reply
---| "fanlane.cancel" # fanlane.LanesParams -> fanlane.Reply
---| "fanlane.discard" # fanlane.DiscardParams -> fanlane.Reply
---| "fanlane.answer" # fanlane.AnswerParams -> fanlane.Reply
---| "fanlane.allow" # fanlane.AllowParams -> fanlane.Reply
---| "fanlane.followUp" # fanlane.FollowUpParams -> fanlane.Reply
---| "fanlane.comment" # fanlane.CommentParams -> fanlane.Reply
---| "fanlane.conversation" # fanlane.LaneParams -> fanlane.Conversation
---| "fanlane.refresh" # fanlane.LanesParams -> fanlane.Reply
---| "fanlane.rewind" # fanlane.RewindParams -> fanlane.Reply
---| "fanlane.question" # fanlane.QuestionParams -> fanlane.Reply
---| "fanlane.referee" # fanlane.RefereeParams -> fanlane.Reply
---| "fanlane.preview" # fanlane.PreviewParams -> fanlane.Reply
---| "fanlane.live" # fanlane.LiveParams -> fanlane.Reply
---| "fanlane.combine" # fanlane.CombineParams -> fanlane.Reply
---| "fanlane.commit" # fanlane.CommitParams -> fanlane.Reply
---| "fanlane.pullRequest" # fanlane.RunParams -> fanlane.Reply
---| "fanlane.fork" # fanlane.ForkParams -> fanlane.Reply
---| "fanlane.shell" # fanlane.LaneParams -> fanlane.Reply
---| "fanlane.watch" # fanlane.LaneParams -> fanlane.Reply
---| "fanlane.pause" # fanlane.LaneParams -> fanlane.Reply
---| "fanlane.takeOver" # fanlane.LaneParams -> fanlane.Reply
---| "fanlane.handBack" # fanlane.LaneParams -> fanlane.Reply
---| "fanlane.branch" # fanlane.BranchParams -> fanlane.Reply
---| "fanlane.export" # fanlane.ExportParams -> fanlane.Reply
---| "fanlane.diff" # fanlane.DiffParams -> fanlane.Reply
---| "fanlane.log" # fanlane.LogParams -> fanlane.Reply
---| "fanlane.authority" # fanlane.LaneParams -> fanlane.Reply
---| "fanlane.compare" # fanlane.RunParams -> fanlane.Reply
---| "fanlane.check" # fanlane.CheckParams -> fanlane.Reply
---| "fanlane.import" # fanlane.ImportParams -> fanlane.Reply
---| "fanlane.stats" # fanlane.StatsParams -> fanlane.Reply
---| "fanlane.startLane" # fanlane.LanesParams -> fanlane.Reply
---| "fanlane.budget" # fanlane.BudgetParams -> fanlane.Reply
---| "fanlane.gc" # fanlane.DryRunParams -> fanlane.Reply
---| "fanlane.trust" # fanlane.ConsentParams -> fanlane.Reply
---| "fanlane.agents" # fanlane.Params -> fanlane.Reply
---| "fanlane.install" # fanlane.InstallParams -> fanlane.Reply
---| "fanlane.doctor" # fanlane.DoctorParams -> fanlane.Reply
---| "fanlane.image" # fanlane.Params -> fanlane.Reply
---| "fanlane.confirm" # fanlane.ConfirmParams -> fanlane.Reply

---@alias fanlane.Notification
---| "fanlane/overview" # fanlane.Overview
---| "fanlane/run" # fanlane.RunView
---| "fanlane/review" # fanlane.ReviewState
---| "fanlane/hunks" # fanlane.FileHunks
---| "fanlane/hunkChanges" # fanlane.HunkChanges
---| "fanlane/comments" # fanlane.Comments
---| "fanlane/attention" # fanlane.Attention
---| "fanlane/setupChanged" # fanlane.SetupChanged
---| "fanlane/written" # fanlane.Written
