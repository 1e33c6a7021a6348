"""Reading what lanes did: `hunks`, `diff`, `log` and `authority`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fanlane.cli.arguments import AnyLane, AsJson, LaneName, RunName, the_run
from fanlane.cli.output import note, say, say_diff, say_json, say_rows, say_wire_table
from fanlane.model.text import counted, shown_path

if TYPE_CHECKING:
    from collections.abc import Sequence

    from fanlane.model.run import Run
    from fanlane.protocol.wire import Hunk, Link
    from fanlane.service.context import Context

_SHOWN_LINES = 20


def hunks(run: RunName, lane: AnyLane = None, as_json: AsJson = False) -> None:
    """List hunks with their ids, placed in your files as they are now.

    Example: fanlane hunks last A
    """
    from fanlane.model.lane import work_elsewhere
    from fanlane.service.lanes.recovering import check_collected
    from fanlane.service.review.links import links
    from fanlane.service.review.listing import placed_hunks
    from fanlane.service.review.needs import lane_taken
    from fanlane.service.review.seen import new_hunks, note_look
    from fanlane.service.review.waiting import waiting_notes
    from fanlane.views.hunks import shown_hunks
    from fanlane.views.unneeded import CAUTION, by_hunk
    from fanlane.views.viewpoint import Viewpoint

    context, found = the_run(run)
    check_collected(found, lane)
    placed, offers = placed_hunks(context, found, lane), context.store.hunks.offers(found.id)
    viewpoint = Viewpoint(
        lane and found.lane(lane).id,
        taken=lane_taken(offers, found.referees),
        links=links(context, found, offers),
        hunks={each.hunk.id: each.hunk for each in offers},
        new=new_hunks(context, found, offers, lane and found.lane(lane).id),
        findings=by_hunk(found, lane and found.lane(lane).id),
    )
    note_look(context, found, [each.id for each in found.chosen(lane)])
    shown = shown_hunks(found, placed, context.home.objects(found.id), viewpoint=viewpoint)
    views = [each.look for each in shown]
    uncollected = [each.id for each in found.chosen(lane) if each.uncollected]
    for name in uncollected:
        note(
            f"The work of lane {name} could not be collected, so its hunks are missing. See: fanlane status {found.id}"
        )
    for line in (*work_elsewhere(found.chosen(lane)), *waiting_notes(context, found.root)):
        note(line)
    if as_json:
        say_json({"hunks": views, "uncollected": uncollected})
        return
    for index, hunk in enumerate(views):
        is_alternative = index > 0 and views[index - 1].place == hunk.place
        say_hunk(hunk, is_alternative=is_alternative, links=shown[index].drawing.links)
    working = [each.id for each in found.chosen(lane) if not each.has_ended]
    still = f" Still working: {', '.join(working)}." if working else ""
    still += f" Not collected, so not listed: {', '.join(uncollected)}." if uncollected else ""
    if first := next((hunk for hunk in views if hunk.state == "pending"), None):
        still += f" To take one: fanlane accept {found.id} --hunk {first.id}" + " --with-needs" * bool(first.needs)
    if unneeded := sum(hunk.finding == "unneeded" for hunk in views):
        say(f"No test needs {unneeded:,} of these. {CAUTION}", "dim")
    say(f"{counted(len(views), 'hunk')}.{still}", "dim")


def say_hunk(hunk: "Hunk", *, is_alternative: bool = False, links: "Sequence[Link]" = ()) -> None:
    from fanlane.views import display
    from fanlane.views.hunks import link_text

    where = shown_path(hunk.path) + (f":{hunk.start + 1}" if hunk.kind == "lines" else "")
    where += f" in {hunk.scope}" if hunk.scope else ""
    decided = hunk.state in ("accepted", "rejected")
    heading = f"{'or ' * is_alternative}{hunk.id}  {where}  {hunk.label}" + (f" · {hunk.state}" if decided else "")
    say(heading, "dim" if decided else "bold yellow" if hunk.state == "conflict" else "bold")
    if not decided:
        for sign, shown in zip("-+", display.sides(hunk, _SHOWN_LINES), strict=True):
            say_diff(f"{sign} {line}" for line in shown.lines)
            if shown.more:
                say(f"\\ {shown.mark}", "dim")
        for remark in display.remarks(hunk):
            say(f"\\ {remark}", "yellow")
        for link in links:
            say(f"\\ Needs {link.hunk}: {link_text(link, hunk.path)}", "cyan")
        say()


def diff(
    run: RunName,
    lane: LaneName,
    against: Annotated[
        str | None, typer.Option(metavar="LANE", help="From another lane's result, not the snapshot.")
    ] = None,
    since_seen: Annotated[
        bool, typer.Option("--since-seen", help="Only what it changed since you last looked.")
    ] = False,
) -> None:
    """Show a lane's diff. Piped, it is a patch that `git apply` takes.

    Example: fanlane diff last A --against B
    """
    from fanlane.model.lane import work_elsewhere
    from fanlane.service.lanes.reading import lane_diff
    from fanlane.views import display, words

    context, found = the_run(run)
    for line in work_elsewhere([found.lane(lane)]):
        note(line)
    pieces = lane_diff(context, found, lane, against, whole=not sys.stdout.isatty(), since_seen=since_seen)
    if sys.stdout.isatty():
        if summary := against is None and words.summary_above_diff(found.lane(lane)):
            say(summary.removesuffix("\n"), "dim")
        for piece in pieces:
            say_diff(display.patch(piece.decode(errors="surrogateescape")).removesuffix("\n").split("\n"))
    else:
        if found.lane(lane).is_at_work:
            note(f"Lane {found.lane(lane).id} is still at work, so this may change. It can be accepted once it ends.")
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()


def log(
    run: RunName,
    lane: LaneName,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the lane ends.")] = False,
    network: Annotated[bool, typer.Option("--network", help="Its requests, allowed and denied.")] = False,
    check: Annotated[bool, typer.Option("--check", help="The output of its tests.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a lane's transcript, its network log or its test output.

    Example: fanlane log last A --follow
    """
    from fanlane.service.lanes.reading import network_log
    from fanlane.views import cards

    context, found = the_run(run)
    chosen = found.lane(lane)
    transcript = context.home.lane(found.id, chosen.id).transcript
    if network and as_json:
        say_json({"requests": [asdict(entry) for entry in network_log(context, found, lane)]})
    elif network:
        say_wire_table(cards.network_table(network_log(context, found, lane)))
    elif as_json:
        say_json({"check": chosen.check and asdict(chosen.check)} if check else {"transcript": _read(transcript, 0)[0]})
    elif check:
        say(chosen.check.output if chosen.check else "")
        say_rows(cards.check_rows(chosen.check))
    else:
        _follow(context, found, chosen.id, transcript, follow)


def _follow(context: "Context", run: "Run", lane: str, transcript: Path, to_the_end: bool) -> None:
    from fanlane.service.runs import follow

    offset = 0
    for _ in follow(context, run, lambda now: not to_the_end or now.lane(lane).has_ended):
        text, offset = _read(transcript, offset)
        print(text, end="", flush=True)


def _read(transcript: Path, offset: int) -> tuple[str, int]:
    """A transcript is printable already."""
    try:
        with transcript.open("rb") as file:
            file.seek(offset)
            return file.read().decode(errors="replace"), file.tell()
    except FileNotFoundError:
        return "", offset


def authority(run: RunName, lane: LaneName, as_json: AsJson = False) -> None:
    """Show what a lane could reach, as its sandbox reports it.

    Example: fanlane authority last A
    """
    from fanlane.views import words
    from fanlane.views.cards import authority_card

    chosen = the_run(run)[1].lane(lane)
    if as_json:
        say_json({"sections": authority_card(chosen)})
        return
    say(f"Lane {chosen.id}: {words.agent(chosen)} on {words.place(chosen)}", "bold")
    for section in authority_card(chosen):
        say(section.title, "bold")
        say_rows(section.rows, indent=2)
