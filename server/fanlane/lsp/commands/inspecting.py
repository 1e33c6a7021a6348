"""Commands that only read."""

import base64
from collections.abc import Iterable

from fanlane.lsp.check_output import check_document
from fanlane.lsp.commands.call import Call, in_thread
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.run import Run, Tally
from fanlane.model.text import byte_size
from fanlane.protocol import commands, wire
from fanlane.service.lanes import reading
from fanlane.service.lanes.crashes import last_output
from fanlane.service.lanes.live import is_live
from fanlane.service.lanes.readable import readable
from fanlane.service.previews.gallery import gallery
from fanlane.service.review.comparing import ranking
from fanlane.service.review.contents import Side, hunk_sides, lane_sides
from fanlane.service.review.opening import introduction
from fanlane.service.runs import find_run
from fanlane.views import cards, display, markdown, previews, questions, referee, words
from fanlane.views.actions import action, lane_actions, run_actions, workspace_actions
from fanlane.views.changes import changed_file, listed
from fanlane.views.comparison import comparison
from fanlane.views.introduction import what_it_did
from fanlane.views.runs import run_view
from fanlane.views.titles import agent_names

_MOST_REQUESTS, _LARGEST_DIFF = 100, 8 << 20


@in_thread
def status(call: Call, params: commands.RunParams) -> wire.Run:
    run = call.find(params)
    return run_view(run, call.context.home, call.review.state.tallies_of(run))


def _lane_actions(call: Call, run: Run, name: str) -> list[wire.Action]:
    lane = run.lane(name)
    return list(lane_actions(run, lane, call.review.state.tallies_of(run).get(lane.id, Tally())))


@in_thread
def actions(call: Call, params: commands.ActionsParams) -> wire.Menu:
    if params.run is None and params.lane is None:
        return wire.Menu(actions=list(workspace_actions(params.folder)))
    run = find_run(call.context, params.run or "last")
    if params.lane:
        lane = run.lane(params.lane)
        title = words.joined(f"Lane {lane.id} ({agent_names(run)[lane.id]})", call.run_list.title(run))
        return wire.Menu(actions=_lane_actions(call, run, lane.id), title=title)
    ranked = ranking(call.context, run) if run.facts.evidence else None
    offered = run_actions(run, under_review=call.review.state.is_of(run), ranking=ranked)
    return wire.Menu(actions=list(offered), title=call.run_list.title(run))


@in_thread
def inspect(call: Call, params: commands.LaneParams) -> wire.LaneDetail:
    run = call.find(params)
    lane = run.lane(params.lane)
    changes = () if lane.uncollected else reading.lane_changes(call.context, run, lane.id)  # Its headline says so.
    shown = listed(changes)
    return wire.LaneDetail(
        about=what_it_did(run, lane, introduction(call.context, run, lane.id), last_output(call.context, run, lane)),
        card=cards.authority_card(lane),
        files=[changed_file(change, call.client.uri(run.root / change.path)) for change in shown],
        more_files=len(changes) - len(shown),
        tests=cards.check_rows(lane.check),
        network=cards.network_table(reading.network_log(call.context, run, lane.id)[-_MOST_REQUESTS:]),
        actions=_lane_actions(call, run, lane.id),
    )


@in_thread
def content(call: Call, params: commands.ContentParams) -> wire.Content:
    run = call.find(params)
    if params.hunk:
        old, new = hunk_sides(call.context, run, params.hunk, params.path, call.buffers())
    else:
        old, new = lane_sides(call.context, run, params.lane, params.path, params.against)
    side = old if params.base else new
    exact = side.exact(run, params.lane) if params.exact else None
    text = _for_display(old, new)[not params.base] if params.for_display else _text(side)
    return wire.Content(text=text, base64=None if exact is None else base64.b64encode(exact).decode())


def _text(side: Side) -> str:
    if (text := side.text()) is not None:
        return text.decode()
    assert side.entry
    return f"Not shown: {byte_size(side.entry.size)}, id {side.entry.oid}\n"


def _for_display(old: Side, new: Side) -> tuple[str, str]:
    shown = readable(new.path, _text(old).encode(), _text(new).encode())
    before, after = display.file_sides(shown.old.decode(), shown.new.decode())
    # At the end, so that the lines keep their numbers.
    return before, after + f"\n[{shown.remark}]\n" * bool(shown.remark)


@in_thread
def diff(call: Call, params: commands.DiffParams) -> wire.Reply:
    run = call.find(params)
    if params.hunk:
        title, pieces = f"Hunk {params.hunk}", reading.hunk_diff(call.context, run, params.hunk)
    elif params.lane:
        against = f" against {run.lane(params.against).id}" if params.against else ""
        title = f"Lane {run.lane(params.lane).id}{against}" + " since you looked" * params.since_seen
        pieces = reading.lane_diff(
            call.context, run, params.lane, params.against, whole=False, since_seen=params.since_seen
        )
    else:
        raise UsageError("fanlane.diff needs `lane` or `hunk`.")
    text = _bounded(pieces) or "# No differences.\n"
    if params.lane and not (params.hunk or params.against):
        text = words.summary_above_diff(run.lane(params.lane)) + text
    again = action(
        "diff",
        "Show it again",
        "diff",
        run=run.id,
        lane=params.lane,
        against=params.against,
        since_seen=params.since_seen,
    )
    source = None if params.hunk else wire.Source(revision=run.diff_revision, action=again)
    live = any(is_live(call.context, run, run.lane(name)) for name in (params.lane, params.against) if name and source)
    title = f"{title} of run {run.id}"
    document = wire.Document(title=title, language="diff", text=text, run=run.id, source=source, live=live)
    return wire.Reply(document=document)


def _bounded(pieces: Iterable[bytes]) -> str:
    text = bytearray()
    for piece in pieces:
        text += piece
        if len(text) > _LARGEST_DIFF:
            text[_LARGEST_DIFF:] = (
                f"\n# Cut at {byte_size(_LARGEST_DIFF)}. Keep the lane as a patch for the rest.\n".encode()
            )
            break
    return display.patch(text.decode(errors="surrogateescape"))


@in_thread
def log(call: Call, params: commands.LogParams) -> wire.Reply:
    run = call.find(params)
    lane = run.lane(params.lane)
    whose = f"lane {lane.id} of run {run.id}"
    if params.network:
        table = cards.network_table(reading.network_log(call.context, run, lane.id))
        body = markdown.wire_table(table) if table.rows else ["It has made no request."]
        return wire.Reply(document=markdown.page(f"Network log of {whose}", body, run=run.id))
    if params.check:
        return wire.Reply(document=check_document(f"Tests of {whose}", run, lane.check, call.client.uri))
    transcript = call.context.home.lane(run.id, lane.id).transcript
    if not transcript.exists():
        raise FanlaneError(
            f"Lane {lane.id} has no transcript: it {'has not started' if lane.spec.installed else 'came from a patch'}."
        )
    return wire.Reply(file=transcript.as_uri())


@in_thread
def authority(call: Call, params: commands.LaneParams) -> wire.Reply:
    run = call.find(params)
    lane = run.lane(params.lane)
    sections = ([f"## {section.title}", "", *markdown.bullets(section.rows)] for section in cards.authority_card(lane))
    return wire.Reply(document=markdown.page(f"Authority of lane {lane.id} of run {run.id}", *sections, run=run.id))


@in_thread
def compare(call: Call, params: commands.RunParams) -> wire.Reply:
    run = call.find(params)
    compared = comparison(
        run, ranking(call.context, run), call.review.state.tallies_of(run), gallery(call.context, run)
    )
    return wire.Reply(
        document=markdown.page(
            words.title(run),
            [f"**{markdown.escaped(compared.headline)}**"],
            markdown.wire_table(compared.table),
            [
                f"{place}. **{each.lane}**: {markdown.escaped(each.reason)}"
                for place, each in enumerate(compared.verdicts, 1)
            ],
            markdown.wire_table(compared.grid) if compared.grid else [],
            *(questions.in_markdown(compared.question) if compared.question else []),
            *(block for each in compared.referees for block in referee.in_markdown(each)),
            [markdown.escaped(compared.referee_offer)] if compared.referee_offer else [],
            [markdown.escaped(compared.unneeded.text)] if compared.unneeded else [],
            [f"- {markdown.escaped(note)}" for note in compared.notes],
            *(previews.in_markdown(compared.previews) if compared.previews else []),
            run=run.id,
        ),
        actions=[
            *(compared.question.answers if compared.question else []),
            *(each for each in run_actions(run, under_review=False) if compared.referee_offer and each.id == "referee"),
        ],
    )
