"""The live table of a run's lanes, and what is said when they have ended."""

import sys
import time
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import typer

from fanlane.cli.next_steps import advice
from fanlane.cli.output import complain, console, grid, note, say, say_json, say_table
from fanlane.cli.previews import previews_of, say_previews, wait_for_pictures
from fanlane.cli.referee import say_referee
from fanlane.model.lane import Lane
from fanlane.model.run import DIRECT_LABEL, Run
from fanlane.model.text import one_line
from fanlane.service.context import Context
from fanlane.service.lanes.held_requests import mark_shown
from fanlane.service.runs import follow, wait
from fanlane.service.start.estimate import estimate
from fanlane.views import gate, referee, spending, words
from fanlane.views.base_failure import in_run, remedy
from fanlane.views.runs import run_view

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.table import Table

_COLUMNS = ("Lane", "Agent", "Provider", "State", "Time", "Diff", "Tests", "Cost", "Load", "Latest")
_REDRAW_SECONDS = 0.2


def attend(context: Context, run: Run, *, detach: bool, as_json: bool, lanes: Collection[str] | None = None) -> None:
    """Follows lanes that have just been started. Exits with 1 if none of them ends `done`."""
    if lanes is None:
        for line in (*run.facts.notes, *words.inclusions(run.facts.snapshot)):
            note(line)
        if places := words.destinations([lane.spec for lane in run.lanes]):
            note(f"Key and code go to: {'; '.join(places)}.")
        for server in run.lanes[0].spec.mcp:
            note(f"MCP server {words.mcp_server(server)}.")
        specs, facts = [lane.spec for lane in run.lanes if not lane.is_referee], run.facts
        for row in spending.planned(specs, facts.spending, estimate(context, specs, facts.settings, facts.spending)):
            note(f"{': '.join(row)}.")
        if facts.previews:
            note(f"For pictures, each app is started in a sandbox with: {one_line(facts.previews.app.command)}")
        if facts.referee:
            note(f"Referee: {referee.planned(facts.referee)}.")
    if not detach:
        run = watch(context, run, quietly=as_json)
    show(context, run, as_json=as_json, waits=not detach)
    own = run.attempts if lanes is None else [lane for lane in run.lanes if lane.id in lanes]
    if not detach and not any(lane.state == "done" for lane in own):
        complain(
            "No lane ended done. "
            + " ".join(f"{lane.id}: {words.state(lane)}, {words.latest(lane).rstrip('.')}." for lane in own[:3])
        )
        raise typer.Exit(1)


def watch(context: Context, run: Run, *, quietly: bool) -> Run:
    """Until the run has finished. Ctrl-C leaves it running."""
    try:
        if quietly or not sys.stdout.isatty():
            return _watch_for_questions(context, run)
        from rich.live import Live

        with Live(_live(run), console=console(), auto_refresh=False, transient=True) as live:
            drawn = 0.0
            for now in follow(context, run):
                if time.monotonic() - drawn > _REDRAW_SECONDS:
                    live.update(_live(now), refresh=True)
                    drawn = time.monotonic()
        return wait(context, now)
    except KeyboardInterrupt:
        note(f"Run {run.id} goes on. Watch it: fanlane status {run.id} --wait. Stop it: fanlane cancel {run.id}")
        raise typer.Exit(130) from None


def _watch_for_questions(context: Context, run: Run) -> Run:
    told = set()
    for now in follow(context, run):
        for line in _needs(now):
            if line not in told:
                told.add(line)
                note(line)
    return now


def _live(run: Run) -> "RenderableType":
    from rich.console import Group
    from rich.text import Text

    heading = Text(words.title(run), "bold").append(f"  {words.summary(run)}", "not bold dim")
    needs = [Text(line, "yellow") for line in _needs(run)]
    return Group(heading, _table(run, cut=True), *needs, Text("Ctrl-C leaves the lanes running.", "dim"))


def _table(run: Run, *, cut: bool) -> "Table":
    now, several = time.time(), len({words.place(lane) for lane in run.lanes}) > 1
    rows = (
        (
            lane.id,
            words.agent(lane) + (f" (fork of {lane.parent})" if lane.parent else ""),
            words.place(lane) if several else "",
            (words.state(lane), words.state_tone(run, lane)),
            words.elapsed(lane, now),
            words.size(lane),
            (words.tests(lane.check), words.tests_tone(run, lane)),
            words.cost(lane.usage),
            words.load(lane),
            words.latest(lane),
        )
        for lane in run.lanes
    )
    return grid(_COLUMNS, rows, cut_last=cut)


def _needs(run: Run) -> Iterator[str]:
    if run.facts.trouble:
        yield "\n".join([in_run(run.facts.trouble, run.id), *advice([remedy(run.facts.trouble, run.id)])])
    if run.has_spent_its_total:
        yield f"The total budget is spent. To raise it: fanlane budget {run.id} USD"
    for lane in run.lanes:
        if lane.question and lane.question.request:
            yield "\n".join(gate.in_a_terminal(run, lane, lane.question))
        elif lane.question:
            options = "".join(f" [{number}] {option}" for number, option in enumerate(lane.question.options, 1))
            reply = f"fanlane answer {run.id} {lane.id} ANSWER --question {lane.question.id}"
            yield f"Lane {lane.id} {words.latest(lane)}{options}. Reply with: {reply}"
        if lane.control == "agent":
            yield f"Lane {lane.id} has a browser. To watch it: fanlane watch {run.id} {lane.id}"
        elif lane.control:
            yield f"Lane {lane.id} is paused. To let it go on: fanlane hand-back {run.id} {lane.id}"
        if lane.held_back:
            sending = f"fanlane follow-up {run.id} {lane.id} --held-back"
            yield f"Lane {lane.id}: {words.waiting(lane)}. To send that: {sending}. To remove it, use --drop."
        elif lane.waiting:
            yield f"Lane {lane.id}: {words.waiting(lane)}."
        if reach := words.sandbox(lane):
            yield f"Lane {lane.id}: {reach}." + f" To end it: fanlane cancel {run.id} {lane.id}" * lane.is_held
        for host in () if lane.has_ended else lane.denied[-5:]:
            yield f"Lane {lane.id} was denied {host}. To allow it: fanlane allow {run.id} {lane.id} {host}"


def show(context: Context, run: Run, *, as_json: bool, waits: bool = False) -> None:
    """With `waits`, its pictures are waited for. A reader has the verdicts meanwhile."""
    mark_shown(run.lanes)
    if as_json:
        say_json(run_view(wait_for_pictures(context, run) if waits else run, context.home))
        return
    _say_run(context, run)
    say_previews(previews_of(context, wait_for_pictures(context, run) if waits else run), run.id)


def _say_run(context: Context, run: Run) -> None:
    from fanlane.service.review.comparing import ranking
    from fanlane.views.comparison import headline

    say(words.title(run) + (f" ({DIRECT_LABEL})" if run.facts.settings.direct else ""), "bold")
    say_table(_table(run, cut=False))
    for line in (*_needs(run), *(f"Lane {lane.id}: {text}" for lane in run.lanes for text in lane.notes[:5])):
        say(line, "yellow")
    pick = None
    if run.facts.settings.check and run.is_settled and len(run.lanes) > 1 and run.tallies:
        ranked = ranking(context, run)
        pick = ranked.pick
        say(headline(run, ranked), "bold")
        if not ranked.is_complete:
            say(f"Next: fanlane check {run.id} --lanes", "dim")
        if ranked.question:
            say(f"The best lanes contradict each other. To say which is right: fanlane question {run.id}", "yellow")
        if offer := referee.offer(run, ranked):
            say(f"{offer} To start one: fanlane referee {run.id}", "dim")
        for each in referee.referees(run):
            say_referee(each)
    say()
    if retried := [lane.id for lane in run.lanes if lane.retried]:
        say(f"One more turn, for breaking tests, went to {words.lanes_named(retried)}.", "dim")
    if unstarted := [lane.id for lane in run.lanes if lane.unstarted and lane.has_ended]:
        say(f"To start {words.lanes_named(unstarted)} after all: fanlane start {run.id} [LANE]", "dim")
    for line in filter(
        None, (_authority(run), spending.total(run), words.footprint(run), words.mix(run), _next(run, pick))
    ):
        say(line, "dim")


def _authority(run: Run) -> str:
    places = ", ".join(dict.fromkeys(map(words.place, run.lanes)))
    payers = "; ".join(dict.fromkeys(payer for lane in run.lanes for payer in lane.spec.payers))
    return f"Sandbox: {places}. " + (f"Paid by: {payers}." if payers else "No lane has a key.")


def _next(run: Run, pick: str | None) -> str:
    proposing: list[Lane] = [lane for lane in run.attempts if lane.id in run.tallies and run.tallies[lane.id].open]
    if run.is_running:
        return f"Next: fanlane status {run.id} --wait"
    if run.facts.settings.plan:
        return f"Next: fanlane plans {run.id}, fanlane implement {run.id} LANE"
    if run.facts.settings.direct:
        return "To take its changes back: fanlane undo" if run.tallies else ""
    if len(proposing) > 1:
        name = pick if any(lane.id == pick for lane in proposing) else "LANE"
        return f"Next: fanlane compare {run.id}, fanlane hunks {run.id}, fanlane accept {run.id} {name}"
    return f"Next: fanlane hunks {run.id}, fanlane accept {run.id} {proposing[0].id}" if proposing else ""
