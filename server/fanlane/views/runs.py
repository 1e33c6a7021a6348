"""Runs and lanes on the wire."""

import time
from collections.abc import Mapping
from dataclasses import replace

from fanlane.model.check import Check
from fanlane.model.lane import Lane
from fanlane.model.run import Run, Tally
from fanlane.model.text import encodable, one_line
from fanlane.protocol import wire
from fanlane.service.confirming import fingerprint
from fanlane.store.paths import Paths
from fanlane.views import words
from fanlane.views.base_failure import in_run
from fanlane.views.titles import agent_names


def check_view(check: Check) -> wire.Check:
    return wire.Check(
        state=check.state, passed=check.passed, failed=check.failed, skipped=check.skipped, summary=check.reason
    )


def run_view(run: Run, home: Paths, tallies: Mapping[str, Tally] | None = None, pick: str | None = None) -> wire.Run:
    """`tallies` take the place of the stored ones, for a caller that has looked at the files."""
    run = run if tallies is None else replace(run, tallies=tallies)
    facts, snapshot, now = run.facts, run.facts.snapshot, time.time()
    names = agent_names(run)
    checked = facts.mix.check.state if facts.mix and facts.mix.decisions == facts.decisions else None
    return wire.Run(
        id=run.id,
        task=facts.task,
        state="running" if run.is_running else "finished",
        runner_pid=run.runner_pid,
        lanes=[_lane_view(run, lane, home, now, names[lane.id], pick) for lane in run.lanes],
        project=encodable(str(run.root)),
        created=facts.created,
        direct=facts.settings.direct,
        snapshot=wire.Snapshot(
            files=snapshot.files,
            bytes=snapshot.size,
            seconds=snapshot.seconds,
            bytes_allocated=snapshot.allocated,
            unsaved=list(map(encodable, snapshot.unsaved)),
            included=list(map(encodable, snapshot.included)),
            left_out=list(map(encodable, sorted((*snapshot.ignored, *snapshot.keyed)))),
        ),
        check_command=facts.settings.check and encodable(facts.settings.check),
        mix=checked or ("untested" if words.mix(run) else None),
        notes=[
            *filter(None, [facts.trouble and in_run(facts.trouble, run.id)]),
            *facts.notes,
            *words.inclusions(snapshot),
        ],
        summary=words.summary(run),
        revision=run.diff_revision,
    )


def _standing(run: Run, lane: Lane, pick: str | None) -> wire.Standing | None:
    if lane.state != "done":
        return None
    if lane.id == pick:
        return "pick"
    if lane.is_empty:
        return "unchanged"
    if lane.check is None or lane.check.state == "error":
        return "unjudged"
    return "failed" if words.failed_cross_tests(run, lane) else lane.check.state


def _lane_view(run: Run, lane: Lane, home: Paths, now: float, name: str, pick: str | None) -> wire.Lane:
    spec, question, made = lane.spec, lane.question, lane.footprint
    return wire.Lane(
        id=lane.id,
        agent=spec.agent,
        model=spec.model,
        provider=spec.provider,
        image=spec.image,
        state=lane.state,
        reason=one_line(lane.reason, 600),
        action=lane.action,
        added=lane.added,
        removed=lane.removed,
        files=lane.files,
        check=check_view(lane.check) if lane.check else None,
        seconds=round(lane.elapsed(now), 3),
        tokens=lane.usage.input_tokens + lane.usage.output_tokens,
        cost=lane.usage.cost,
        payers=list(spec.payers),
        turn=lane.turn,
        parent=lane.parent,
        question=question
        and wire.Question(
            id=question.id,
            text=question.text,
            options=list(question.options),
            free_text=question.free_text,
            request=list(question.request.opening) if question.request else None,
        ),
        denied_hosts=list(lane.denied),
        workspace=made and wire.Footprint(method=made.method, seconds=made.seconds, bytes_allocated=made.allocated),
        cpus=lane.load and round(lane.load.cpus, 2),
        memory=lane.load and lane.load.memory,
        published={str(inner): outer for inner, outer in lane.published},
        control=lane.control,
        sandbox_kept=lane.is_held,
        uncollected=lane.uncollected,
        notes=list(lane.notes),
        open_hunks=run.tallies.get(lane.id, Tally()).open,
        headline=words.headline(run, lane, now),
        headline_parts=[wire.Phrase(text=text, tone=tone) for text, tone in words.headline_parts(run, lane, now)],
        standing=_standing(run, lane, pick),
        name=name,
        transcript=home.lane(run.id, lane.id).transcript.as_uri(),
        summary=lane.summary,
        waiting=[one_line(each.text) for each in lane.waiting if each.runner],
        held_back=[one_line(each.text) for each in lane.held_back],
        conversation=fingerprint(
            lane.saved_turns,
            lane.rewound_to,
            lane.is_behind,
            (lane.transcript_size, lane.turn, lane.state, lane.is_held, question, lane.denied, run.review_revision),
            [(each.id, each.runner) for each in lane.waiting],
        ),
    )
