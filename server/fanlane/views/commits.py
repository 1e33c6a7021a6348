"""A commit of accepted hunks: where it can go, its preview, and what came of it."""

from typing import TYPE_CHECKING

from fanlane.model.text import counted, one_line, printable, shown_path
from fanlane.protocol.wire import Action, Input, Reply
from fanlane.views.actions import action

if TYPE_CHECKING:
    from fanlane.service.review.committing import CommitPlan


def _where(plan: "CommitPlan") -> str:
    branch = shown_path(plan.branch or "")
    return f"on the new branch {branch}" if plan.is_new_branch else f"on {branch or 'the detached HEAD'}"


def choice(run: str, plan: "CommitPlan", new_branch: str | None) -> Reply:
    """`new_branch` is a name to suggest, unless the user has given one."""

    def commit(id: str, title: str, branch: str | None) -> Action:
        ask = Input(argument="message", prompt=f"{title}, with the message", kind="text", value=plan.message)
        return action(id, title, "commit", ask, confirm=True, run=run, **({"branch": branch} if branch else {}))

    actions = [commit("commit-here", f"Commit {_where(plan)}", plan.branch if plan.is_new_branch else None)]
    if new_branch:
        name = Input(argument="branch", prompt="Name of the new branch", kind="line", value=new_branch)
        actions.append(commit("commit-new", f"Commit on the new branch {new_branch}", new_branch))
        actions.append(action("commit-named", "Commit on a new branch of another name", "commit", name, run=run))
    files = counted(len(plan.changes), "file")
    return Reply(message=f"Commit what you accepted of run {run}, in {files}?", actions=actions, is_choice=True)


def preview(plan: "CommitPlan") -> Reply:
    subject = one_line(plan.message.partition("\n")[0])
    message = f"Commit {counted(len(plan.changes), 'file')} {_where(plan)}: {subject}"
    return Reply(message=message, lines=[printable(line.strip()) for line in plan.lines], shown=plan.fingerprint)


def committed(run: str, oid: str, plan: "CommitPlan", *, can_propose: bool) -> Reply:
    message = f"Committed {counted(len(plan.changes), 'file')} as {oid[:10]} {_where(plan)}."
    actions = [action("pull-request", "Open a pull request", "pullRequest", run=run)] * can_propose
    return Reply(message=message, lines=list(plan.warnings), actions=actions)
