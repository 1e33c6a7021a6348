"""The commands of the language server: each one's single argument and its result. And its notifications."""

from typing import Literal

from pydantic import ConfigDict

from fanlane.model.unneeded import MOST_RUNS
from fanlane.protocol import wire
from fanlane.service.start.request import Request


class Params(wire.Wire):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    folder: str | None = None
    """The URI of a file or folder, which picks one of several workspace folders. The first is the default."""


class Selection(wire.Wire):
    uri: str
    start: int
    """Its first line, from 0."""
    text: str


class Previewed(Params):
    shown: str | None = None
    """From the preview that the user agreed to. If it would now do anything else, it is refused."""


class DryRunParams(Previewed):
    dry_run: bool = False


class StartParams(Previewed, Request):
    selection: Selection | None = None
    """Added to the task as context."""
    attachments: list[wire.Attachment] = []


class RunParams(Params):
    run: str = "last"
    offered_for: str | None = None
    """Set in an `Action`. If its lanes have moved on since, it is refused."""


class LanesParams(RunParams):
    lane: str | None = None
    """Without one, every lane."""


class LaneParams(RunParams):
    lane: str


class PreviewParams(RunParams):
    preview: str | None = None
    """The command that serves the app. Without one it is the run's, or else the configuration's."""
    pages: list[str] | str = []
    """In place of the run's. One text has blanks between them."""
    again: bool = False
    """Also take those that are current."""
    show: bool = True
    """Reply with the page that has them."""


class LiveParams(LaneParams):
    """Its `lane` may be `base`."""

    page: int = 1
    """Which of the run's pages is opened, from 1."""


class ActionsParams(Params):
    run: str | None = None
    lane: str | None = None
    hunk: str | None = None
    """What can be done with this hunk of the run, as seen from `lane`, and with its file."""


class ReviewParams(LanesParams):
    stop: bool = False
    best: bool = False
    """Open on the pick. If there is none, the reply is a choice of lanes."""
    alternatives: bool = False
    """Show the other lanes' hunks beside those of `lane`."""


class HunkParams(RunParams):
    hunk: str


class HunksParams(LanesParams):
    hunks: list[str] = []
    files: list[str] = []
    """URIs, or paths from the project's root."""


class RejectParams(HunksParams):
    unneeded: bool = False
    """The lane's hunks that no test needs."""


class UnneededParams(LanesParams):
    """Without `lane`, it is about the pick."""

    runs: int = MOST_RUNS
    """At most so many runs of the check."""


class AcceptParams(HunksParams, DryRunParams):
    without_unneeded: bool = False
    """Take all of the lane but the hunks that no test needs."""
    swept: bool = False
    """`hunks` are all those of a range of lines, and not each one's choice. Only one lane's are taken."""
    agreed: bool = False
    """Take what most lanes agree on."""
    theirs: bool = False
    """Take the lane's side of a conflict."""
    allow_secrets: bool = False
    with_needs: bool = False
    """Also take the hunks that the chosen ones need."""
    instead: bool = False
    """Take `files` as `lane` has them, in place of what was accepted there from other lanes."""
    ours: bool = False
    """Reject the hunks that are in conflict, and take the others."""
    skip_conflicts: bool = False
    """Leave the hunks that are in conflict open, and take the others."""
    skip_check: bool = False
    """With `agreed`, write them without running the check first."""


class AdjustParams(HunkParams, DryRunParams):
    """Accepts a hunk in another form. Give `text`, or `both`, or either list of lines."""

    text: str | None = None
    """What its lines give way to, in place of the lane's text."""
    added: list[int] | None = None
    """Which of its new lines go in, from 0. Without `removed`, the old lines that they stand for go."""
    removed: list[int] | None = None
    """Which of its old lines go, from 0. Without `added`, the new lines that stand for them go in."""
    both: bool = False
    """Keep it together with the rival that adds other lines at the same place, accepted already or not."""
    rival: str | None = None
    """With `both`, which one, if several are open."""
    allow_secrets: bool = False


class ConsentParams(DryRunParams):
    yes: bool = False
    """Consent to whatever it turns out to do, for a client that has shown no preview."""


class UndoParams(DryRunParams):
    accept: int | None = None
    """Its number in the log. Without one, the last."""
    partly: bool = False
    """Take back what is still as it was accepted, and forget the rest."""
    log: bool = False
    """Only list the accepts that can be undone."""


class DiscardParams(LanesParams, ConsentParams):
    pass


class TextParams(LanesParams):
    text: str
    budget: float | None = None
    """A new cap, which counts all of a lane's turns."""


class FollowUpParams(TextParams):
    text: str = ""
    """May be empty if comments wait."""
    attach: list[str] = []
    attachments: list[wire.Attachment] = []
    steer: bool = False
    """Reach a busy lane now, rather than after its turn."""
    refresh: Literal["no", "ask", "first"] = "no"
    """If the project has moved on, `ask` is refused with both ways forward."""
    held_back: bool = False
    """Also send the follow-ups that a cancel or a dead runner has held back."""
    drop: bool = False
    """Send nothing, and take back the follow-ups that have not had their turn."""


class CommentParams(LanesParams):
    """Adds a comment on `hunk`, or on lines of `file`. With `comment`, changes that one, and no text removes it."""

    text: str = ""
    hunk: str | None = None
    file: str | None = None
    """A URI, or a path from the project's root."""
    start: int | None = None
    end: int | None = None
    """Lines of the user's file, from 0. `end` is excluded."""
    comment: int | None = None


class RewindParams(LaneParams):
    turn: int | None = None
    """Without one, the reply is a choice of the lane's saved turns."""


class QuestionParams(RunParams):
    answer: Literal["yes", "no", "neither", "skip"] | None = None
    """Whether the test expects the right thing. Without one, the reply shows the question."""
    about: str | None = None
    """The question's id. If the question is another by now, the answer is refused."""
    undo: bool = False
    """Take the last answer back."""


class BudgetParams(RunParams):
    amount: str
    """The new total in USD, as the user typed it."""


class StatsParams(Params):
    draft: bool = False
    """Reply with a draft of a run with the agents that have earned their place."""


class CombineParams(RunParams):
    lanes: list[str] = []
    """The one to fork, then the others."""
    text: str = ""
    """Without any, the reply's one action asks for it."""


class RefereeParams(RunParams):
    agent: str | None = None
    """NAME or NAME:MODEL. With neither this nor `command`, the reply is a choice of them."""
    command: str | None = None
    budget: float | None = None


class CommitParams(RunParams, DryRunParams):
    message: str | None = None
    """Without one, the reply is a choice of branches, each with a drafted message."""
    branch: str | None = None
    run_hooks: bool = False
    """Run the user's hooks, though an accepted hunk is flagged `runs-on-host`."""
    no_hooks: bool = False
    with_mine: bool = False
    """Commit a file whole if a hunk in it rests on the user's uncommitted work."""


class LaneTextParams(LaneParams):
    text: str


class ForkParams(LaneTextParams):
    budget: float | None = None


class AnswerParams(LaneParams):
    text: str | None = None
    """Without one, the reply shows the request that waits at the gate, and offers the answers."""
    question: str | None = None
    """The id of the question that this answers. If the lane has moved on to another, it is refused."""


class AllowParams(LaneParams):
    host: str


class BranchParams(LaneParams, DryRunParams):
    name: str


class ExportParams(LaneParams, DryRunParams):
    worktree: bool = False
    patch: bool = False
    to: str | None = None


class DiffParams(LanesParams):
    against: str | None = None
    hunk: str | None = None
    """One hunk, rather than a lane."""
    since_seen: bool = False
    """Only what the lane has changed since the user last looked."""


class ChangesParams(LaneParams):
    against: str | None = None
    """Another lane, to compare with in place of the snapshot."""


class LogParams(LaneParams):
    network: bool = False
    check: bool = False


class ContentParams(LaneParams):
    path: str
    base: bool = False
    """The file as the snapshot has it, rather than as the lane left it."""
    for_display: bool = False
    """Spell out what a diff of the two would hide: invisible characters, padding, and changes of blanks alone."""
    exact: bool = False
    """Give its bytes, as for an image or a notebook."""
    against: str | None = None
    """With `base`, the file as this other lane left it."""
    hunk: str | None = None
    """The file as accepting this hunk would leave it. With `base`, as the user has it now."""


class CheckParams(RunParams):
    check: str | None = None
    """A command other than the run's."""
    lanes: bool = False
    """Check the base and every lane again, with today's settings and those below, rather than the accepted hunks."""
    include: list[str] = []
    allow_hosts: list[str] = []
    allow_ports: list[int] = []
    time_limit: str | None = None
    memory: str | None = None


class ImportParams(Params):
    patch: str
    """The path of a patch, or of a folder whose .patch and .diff files each become a lane."""


class InstallParams(Params):
    agent: str | None = None
    """Or "node", "sandbox" or "browser". Without one, the reply is a choice of agents."""
    package: str | None = None
    """The path of a .tgz from `npm pack`, or of a folder of them, to install in place of the pinned versions."""


class LoginParams(Params):
    name: str | None = None
    """The credential. Without one, the reply is a choice of them."""
    key: str | None = None
    """Without one, the reply's action asks for it. Nothing that the server sends holds it."""
    address: str | None = None
    """Where the user was told that the key would go."""
    held: str | None = None
    """Stands for a key that was given and not yet kept."""
    file: bool = False
    """Keep it in a file, not in the keyring."""
    forget: bool = False
    show: bool = False
    """Only list where each key comes from."""


class SearchParams(Params):
    query: str = ""
    limit: int = 50


class DoctorParams(Params):
    providers: list[str] = []
    verify: bool = False
    """Also run the conformance checks on each that is usable."""


class ConfirmParams(Params):
    action: wire.Action


COMMANDS: dict[str, tuple[type[Params], type[wire.Wire]]] = {
    "fanlane.setup": (Params, wire.Setup),
    "fanlane.login": (LoginParams, wire.Reply),
    "fanlane.demo": (Params, wire.Reply),
    "fanlane.options": (Params, wire.Options),
    "fanlane.plan": (StartParams, wire.Plan),
    "fanlane.run": (StartParams, wire.Run),
    "fanlane.paths": (SearchParams, wire.Paths),
    "fanlane.runs": (SearchParams, wire.RunList),
    "fanlane.open": (RunParams, wire.Run),
    "fanlane.plans": (RunParams, wire.Reply),
    "fanlane.implement": (LaneParams, wire.Reply),
    "fanlane.again": (LanesParams, wire.Reply),
    "fanlane.status": (RunParams, wire.Run),
    "fanlane.actions": (ActionsParams, wire.Menu),
    "fanlane.inspect": (LaneParams, wire.LaneDetail),
    "fanlane.changes": (ChangesParams, wire.LaneChanges),
    "fanlane.content": (ContentParams, wire.Content),
    "fanlane.review": (ReviewParams, wire.Reply),
    "fanlane.accept": (AcceptParams, wire.Reply),
    "fanlane.adjust": (AdjustParams, wire.Reply),
    "fanlane.hunk": (HunkParams, wire.Hunk),
    "fanlane.undoDecision": (RunParams, wire.Reply),
    "fanlane.unneeded": (UnneededParams, wire.Reply),
    "fanlane.reject": (RejectParams, wire.Reply),
    "fanlane.restore": (HunksParams, wire.Reply),
    "fanlane.undo": (UndoParams, wire.Reply),
    "fanlane.cancel": (LanesParams, wire.Reply),
    "fanlane.discard": (DiscardParams, wire.Reply),
    "fanlane.answer": (AnswerParams, wire.Reply),
    "fanlane.allow": (AllowParams, wire.Reply),
    "fanlane.followUp": (FollowUpParams, wire.Reply),
    "fanlane.comment": (CommentParams, wire.Reply),
    "fanlane.conversation": (LaneParams, wire.Conversation),
    "fanlane.refresh": (LanesParams, wire.Reply),
    "fanlane.rewind": (RewindParams, wire.Reply),
    "fanlane.question": (QuestionParams, wire.Reply),
    "fanlane.referee": (RefereeParams, wire.Reply),
    "fanlane.preview": (PreviewParams, wire.Reply),
    "fanlane.live": (LiveParams, wire.Reply),
    "fanlane.combine": (CombineParams, wire.Reply),
    "fanlane.commit": (CommitParams, wire.Reply),
    "fanlane.pullRequest": (RunParams, wire.Reply),
    "fanlane.fork": (ForkParams, wire.Reply),
    "fanlane.shell": (LaneParams, wire.Reply),
    "fanlane.watch": (LaneParams, wire.Reply),
    "fanlane.pause": (LaneParams, wire.Reply),
    "fanlane.takeOver": (LaneParams, wire.Reply),
    "fanlane.handBack": (LaneParams, wire.Reply),
    "fanlane.branch": (BranchParams, wire.Reply),
    "fanlane.export": (ExportParams, wire.Reply),
    "fanlane.diff": (DiffParams, wire.Reply),
    "fanlane.log": (LogParams, wire.Reply),
    "fanlane.authority": (LaneParams, wire.Reply),
    "fanlane.compare": (RunParams, wire.Reply),
    "fanlane.check": (CheckParams, wire.Reply),
    "fanlane.import": (ImportParams, wire.Reply),
    "fanlane.stats": (StatsParams, wire.Reply),
    "fanlane.startLane": (LanesParams, wire.Reply),
    "fanlane.budget": (BudgetParams, wire.Reply),
    "fanlane.gc": (DryRunParams, wire.Reply),
    "fanlane.trust": (ConsentParams, wire.Reply),
    "fanlane.agents": (Params, wire.Reply),
    "fanlane.install": (InstallParams, wire.Reply),
    "fanlane.doctor": (DoctorParams, wire.Reply),
    "fanlane.image": (Params, wire.Reply),
    "fanlane.confirm": (ConfirmParams, wire.Reply),
}

NOTIFICATIONS: dict[str, type[wire.Wire]] = {
    "fanlane/overview": wire.Overview,
    "fanlane/run": wire.RunView,
    "fanlane/review": wire.ReviewState,
    "fanlane/hunks": wire.FileHunks,
    "fanlane/hunkChanges": wire.HunkChanges,
    "fanlane/comments": wire.Comments,
    "fanlane/attention": wire.Attention,
    "fanlane/setupChanged": wire.SetupChanged,
    "fanlane/written": wire.Written,
}
