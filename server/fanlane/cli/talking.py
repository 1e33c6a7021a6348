"""Talking to a lane about its work: `comment`, `comments`, `follow-up` and `conversation`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fanlane.cli.arguments import AsJson, Attach, Budget, Detach, LaneName, RunName, the_run
from fanlane.cli.output import note, say, say_json, say_reply
from fanlane.model.errors import UsageError
from fanlane.model.quantities import dollars
from fanlane.model.text import counted, one_line

if TYPE_CHECKING:
    from fanlane.model.run import Run
    from fanlane.protocol.wire import Comments
    from fanlane.service.context import Context

Lanes = Annotated[str, typer.Argument(metavar="LANE", help="A, B, C and so on, or `all`.", show_default=False)]

_MARGINS = {
    "user": ("> ", "bold"),
    "waiting": ("(waiting) > ", "yellow"),
    "message": ("  ", ""),
    "thought": ("  ~ ", "dim"),
    "plan": ("  : ", "cyan"),
    "tool": ("* ", "dim"),
    "notice": ("! ", "yellow"),
}
_OUTPUT_LINES = 5


def comment(
    run: RunName,
    lane: Lanes,
    text: Annotated[str, typer.Argument(metavar="TEXT", show_default=False)],
    hunk: Annotated[str | None, typer.Option(metavar="ID", help="The hunk that it is about.")] = None,
    file: Annotated[str | None, typer.Option(metavar="PATH", help="A file of yours.")] = None,
    line: Annotated[str | None, typer.Option(metavar="N", help="A line of that file, or lines such as 9-12.")] = None,
    as_json: AsJson = False,
) -> None:
    """Comment on a hunk, or on lines of your file. The next follow-up sends it.

    Example: fanlane comment last A --file shop.py --line 9 "Change this too"
    """
    from fanlane.service.lanes import comments as service
    from fanlane.views import talk

    subject: str | service.Lines
    if hunk is not None and file is None and line is None:
        subject = hunk
    elif hunk is None and file and line is not None:
        if not (lines := re.fullmatch(r"(\d{1,9})(?: *[-:,\u2013] *(\d{1,9}))?", line.strip())):
            raise UsageError(f"'{one_line(line, 40)}' is no line. Give a number such as 9, or lines such as 9-12.")
        subject = service.Lines(file, int(lines[1]) - 1, int(lines[2] or lines[1]))
    else:
        raise UsageError("Say what the comment is about: either --hunk ID, or --file PATH with --line N.")
    context, found = the_run(run)
    added = service.add(context, found, lane, subject, text)
    if as_json:
        say_json(_waiting(context, found))
    else:
        say_reply(talk.commented(added))
        say(f"To send it: fanlane follow-up {found.id} {added.lane or 'all'}", "dim")


def comments(
    run: RunName,
    text: Annotated[str | None, typer.Argument(metavar="TEXT", help="With --edit.", show_default=False)] = None,
    edit: Annotated[int | None, typer.Option(metavar="N", help="Give this comment the new TEXT.")] = None,
    remove: Annotated[list[int] | None, typer.Option(metavar="N", help="Remove this comment.")] = None,
    as_json: AsJson = False,
) -> None:
    """List, edit or remove the comments that wait to be sent.

    Example: fanlane comments last --remove 2
    """
    from fanlane.service.lanes import comments as service
    from fanlane.views import talk

    if (edit is None) == bool(text and text.strip()):
        raise UsageError('To change a comment, give its number and its new text: --edit 2 "Use a digit".')
    context, found = the_run(run)
    if edit is not None and text:
        service.change(context, found, edit, text)
    for number in dict.fromkeys(remove or ()):
        service.change(context, found, number, "")
    if as_json:
        say_json(_waiting(context, found))
        return
    waiting = service.waiting(context, found)
    for each in waiting:
        say(f"{each.id}  {talk.place(each)}  {f'lane {each.lane}' if each.lane else 'all lanes'}", "bold")
        for row in each.quote.split("\n")[:_OUTPUT_LINES]:
            say(f"    {row}", "dim")
        say(f"{each.text}\n")
    sending = f" To send them: fanlane follow-up {found.id} all" if waiting else ""
    say(f"{counted(len(waiting), 'comment')}.{sending}", "dim")


def _waiting(context: "Context", run: "Run") -> "Comments":
    from fanlane.service.lanes import comments as service
    from fanlane.views.talk import comments_view

    return comments_view(run, service.waiting(context, run), service.listeners(run), Path.as_uri)


def follow_up(
    run: RunName,
    lane: Lanes,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Not needed if comments wait.", show_default=False)] = "",
    steer: Annotated[bool, typer.Option("--steer", help="Reach a busy lane now, if its agent can take that.")] = False,
    refresh: Annotated[bool, typer.Option("--refresh", help="First move it onto the project as it is now.")] = False,
    held_back: Annotated[bool, typer.Option("--held-back", help="Also send what a cancel has held back.")] = False,
    drop: Annotated[bool, typer.Option("--drop", help="Take back the follow-ups that have not begun.")] = False,
    attach: Attach = None,
    budget: Budget = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Go on with a lane's conversation, and send it the waiting comments. On a busy lane it waits its turn.

    Example: fanlane follow-up last A "Add a test for the empty case"
    """
    from fanlane.cli.watching import attend, show
    from fanlane.service.lanes import sending
    from fanlane.service.runs import find_run
    from fanlane.service.start.attachments import gathered
    from fanlane.views import talk

    context, found = the_run(run)
    if drop:
        if text:
            raise UsageError("--drop takes no text. Drop the waiting follow-ups first, then send the new one.")
        reply = talk.dropped(sending.drop(context, found, lane))
        if as_json:
            show(context, find_run(context, found.id), as_json=True)
        else:
            say_reply(reply)
        return
    cap, files = None if budget is None else dollars(budget), gathered(context, attach or ())
    wish = sending.Wish(text, cap, steer, "first" if refresh else "tell", files, held_back)
    sent = sending.follow_up(context, found, lane, wish)
    note(talk.sent(sent).message)
    if sent.has_moved_on:
        note("This turn does not see your latest changes. To give them to the next one, add --refresh.")
    attend(context, sent.run, detach=detach, as_json=as_json, lanes=list(sent.outcomes))


def conversation(run: RunName, lane: LaneName, as_json: AsJson = False) -> None:
    """Show what you and a lane's agent have said, with its plan and its actions.

    Example: fanlane conversation last A
    """
    from fanlane.model.run import Tally
    from fanlane.service.lanes.conversation import conversation as read
    from fanlane.service.lanes.held_requests import mark_shown
    from fanlane.views.talk import conversation_view

    context, found = the_run(run)
    chosen = found.lane(lane)
    tally = found.tallies.get(chosen.id, Tally())
    view = conversation_view(found, chosen, *read(context, found, chosen), tally, Path.as_uri)
    mark_shown([chosen])
    if as_json:
        say_json(view)
        return
    say(view.title, "bold")
    for entry in view.entries:
        margin, style = _MARGINS[entry.kind]
        if entry.kind in ("user", "waiting"):
            say()
        for line in entry.text.split("\n"):
            say((margin + line).rstrip(), style)
        for line in entry.output.split("\n")[-_OUTPUT_LINES:] if entry.output else ():
            say(f"  | {line}", "dim")
    if view.reply:
        verb = "answer" if chosen.question else "follow-up"
        say(f"\nTo reply: fanlane {verb} {found.id} {chosen.id} TEXT", "dim")
