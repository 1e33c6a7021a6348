"""Commits what the user has accepted of a run, and nothing else."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from fanlane.git import Git
from fanlane.keep import commit as git_commit
from fanlane.keep.branch import described, head_of, repository_at
from fanlane.keep.commit import Version, branch_of
from fanlane.model.errors import FanlaneError, UsageError, again
from fanlane.model.files import Change
from fanlane.model.hunk import Offer
from fanlane.model.run import Run
from fanlane.model.text import counted, first_paths, shown_path
from fanlane.review.carry import Carrier
from fanlane.review.draft import Draft
from fanlane.service.confirming import NOT_ASKED, GoAhead, fingerprint
from fanlane.service.context import Context
from fanlane.service.review.commit_message import drafted_branch, drafted_message
from fanlane.service.review.hooks import check_hooks, paths_in
from fanlane.service.review.standing import standing_accepts
from fanlane.service.review.working_copy import NO_BUFFERS, Buffers


@dataclass(frozen=True)
class CommitRequest:
    message: str | None = None
    branch: str | None = None
    run_hooks: bool = False
    no_hooks: bool = False
    with_mine: bool = False
    """Commit a file whole if a hunk in it rests on the user's uncommitted work."""


@dataclass(frozen=True)
class CommitPlan:
    branch: str | None
    """`None` on a detached HEAD."""
    is_new_branch: bool
    message: str
    changes: tuple[Change, ...]
    warnings: tuple[str, ...]
    head: str | None

    @property
    def lines(self) -> list[str]:
        return [*described(self.changes), *self.warnings]

    @property
    def fingerprint(self) -> str:
        return fingerprint(self)


@dataclass(frozen=True)
class _Prepared:
    plan: CommitPlan
    user: Git
    head: tuple[Version, Draft]
    index: tuple[Version, Draft]


def plan_commit(context: Context, run: Run, request: CommitRequest, buffers: Buffers = NO_BUFFERS) -> CommitPlan:
    with _prepared(context, run, request, buffers) as prepared:
        return prepared.plan


def commit(
    context: Context, run: Run, request: CommitRequest, buffers: Buffers = NO_BUFFERS, go: GoAhead = NOT_ASKED
) -> tuple[str, CommitPlan]:
    """Returns the commit's id too."""
    newest = max((number for number, _ in context.store.accepts.log(run.root, most=1)), default=0)
    with _prepared(context, run, request, buffers) as prepared:
        plan, user = prepared.plan, prepared.user
        go.check(plan.fingerprint)
        (head, made), (index, kept) = prepared.head, prepared.index
        entries = head.stored(made.changes(), made), index.stored(kept.changes(), kept)
        if head_of(user) != plan.head:
            raise FanlaneError("Nothing was committed: another commit was made meanwhile. Commit again.")
        oid = git_commit.make_commit(
            head, user, *entries, plan.message, request.branch, context.environ, hooks=not request.no_hooks
        )
    context.store.runs.update(run.id, committed=newest)
    return oid, plan


@contextmanager
def _prepared(context: Context, run: Run, request: CommitRequest, buffers: Buffers) -> Iterator[_Prepared]:
    context.check_own(run)
    if request.message is not None and (not request.message.strip() or "\0" in request.message):
        raise UsageError("The message is empty, or is not text. Write one.", again("Have one drafted", message=None))
    user = repository_at(run.root, "commit")
    git_commit.check_can_commit(user, request.branch)
    stages = standing_accepts(context, run, buffers)
    now, reviews = stages[-1].files, [review for stage in stages for review in stage.reviews]
    taken = [each for review in reviews for each in review.offers if each.hunk.id in review.taken]
    paths, parent = {path for each in taken for path in paths_in(each)}, head_of(user)
    paths |= {review.path for review in reviews}
    with tempfile.TemporaryDirectory(prefix="fanlane-commit-") as scratch:
        head, index = (
            Version(user, parent, paths, Path(scratch, "head")),
            Version(user, "index", paths, Path(scratch, "index")),
        )
        left_out, entangled = git_commit.uncommittable(user, head, paths), dict[str, None]()
        drafts = [Draft(each.files, now) for each in (head, index)]
        for number, stage in enumerate(stages):
            is_there = stage.head and user.ask("cat-file", "-e", f"{stage.head}^{{tree}}") is not None
            start = Version(user, stage.head if is_there else None, paths, Path(scratch, str(number)))
            for draft in drafts:
                carrier = Carrier(stage.files, draft, start.files, run.facts.committed)
                for review in stage.reviews:
                    carrier.carry(review)
                entangled |= {path: None for path in carrier.entangled if path not in left_out}
        _check_apart(list(entangled), request)
        for draft, version in zip(drafts, (head, index), strict=True):
            for path in entangled:
                draft.set(path, now.hold(path))
            for path in left_out:
                draft.set(path, version.files.entry(path))
        changes = tuple(drafts[0].changes())
        warnings = [f"Not in the commit: {shown_path(path)}, as {why}." for path, why in sorted(left_out.items())]
        if not changes:
            raise FanlaneError("\n".join([f"Nothing of run {run.id} is left to commit.", *warnings]))
        changed = {change.path for change in changes}
        fresh = [each for each in taken if (each.accepted or 0) > run.facts.committed or changed & set(paths_in(each))]
        if not (request.run_hooks or request.no_hooks):
            # An earlier commit of such a hunk may have been made without the hooks.
            check_hooks(context, run, taken, "Commit", again("Commit without the hooks", no_hooks=True))
        if entangled:
            warnings.append(f"Your own edits go in too, in {first_paths(list(entangled))}.")
        if secrets := sorted({each.hunk.path for each in fresh if "secret" in each.hunk.flags} & changed):
            warnings.append(f"There is something like a secret in {first_paths(secrets)}. Look before you push.")
        present = branch_of(user)
        message = (request.message or _drafted(context, run, fresh)).replace("\r\n", "\n").strip() + "\n"
        branch = request.branch or present
        plan = CommitPlan(branch, branch != present, message, changes, tuple(warnings), parent)
        yield _Prepared(plan, user, (head, drafts[0]), (index, drafts[1]))


def _check_apart(entangled: Sequence[str], request: CommitRequest) -> None:
    if entangled and not request.with_mine:
        raise FanlaneError(
            f"Nothing was committed: what you accepted in {first_paths(entangled)} rests on uncommitted work of "
            "yours, and cannot be committed without it.",
            again(f"Commit {counted(len(entangled), 'file')} whole, with your edits", with_mine=True),
        )


def free_branch(run: Run, plan: CommitPlan) -> str:
    """A name for a new branch, from the commit's message."""
    name, taken = drafted_branch(plan.message), Git(run.root).run("for-each-ref", "--format=%(refname)").split("\n")
    return next(each for each in chain([name], (f"{name}-{n}" for n in count(2))) if f"refs/heads/{each}" not in taken)


def _drafted(context: Context, run: Run, taken: Sequence[Offer]) -> str:
    shares = Counter(lane for each in taken for lane in each.lanes or each.former_lanes)
    lanes = sorted((lane for lane in run.attempts if shares[lane.id]), key=lambda lane: -shares[lane.id])
    tally = run.tallies.get(lanes[0].id) if lanes else None
    return drafted_message(context, run, lanes, is_partial=bool(tally and tally.accepted < tally.offered))
