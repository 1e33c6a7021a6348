"""The short phrases for a lane and a run, so that every front end says the same."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence

from fanlane.compare import votes
from fanlane.model.check import Check
from fanlane.model.lane import Lane, LaneSpec
from fanlane.model.mcp import McpGrant
from fanlane.model.network import Usage, is_loopback
from fanlane.model.run import DIRECT_LABEL, Run, Tally
from fanlane.model.snapshot import Snapshot
from fanlane.model.text import byte_size, counted, duration, first_paths, one_line, shown_path
from fanlane.protocol import tones


def joined(*parts: object) -> str:
    return " · ".join(str(part) for part in parts if part)


def listed(names: Iterable[str], most: int = 6) -> str:
    shown = [shown_path(name) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def lanes_named(ids: Iterable[str]) -> str:
    names = list(ids)
    return f"{'lane' if len(names) == 1 else 'lanes'} {listed(names, 8)}"


def title(run: Run) -> str:
    return f"Run {run.id}: {one_line(run.facts.task.strip().partition('\n\n')[0], 70)}"


def agent(lane: Lane) -> str:
    """Models' names differ at their ends."""
    label = one_line(lane.spec.label, 1000)
    return (label if len(label) <= 60 else f"{label[:19]}…{label[-40:]}") + role(lane)


def role(lane: Lane) -> str:
    return " as referee" * lane.is_referee


def place(lane: Lane) -> str:
    return lane.spec.provider + (f" ({one_line(lane.spec.image, 60)})" if lane.spec.image else "")


def state(lane: Lane) -> str:
    if lane.state == "running" and lane.control in ("paused", "user"):
        return "paused" if lane.control == "paused" else "taken over"
    return "not started" if lane.unstarted and lane.has_ended else lane.state.replace("_", " ")


def size(lane: Lane) -> str:
    if lane.uncollected:
        return "not collected"
    if lane.added or lane.removed:
        return f"+{lane.added:,} -{lane.removed:,}"
    return counted(lane.files, "file") if lane.files else ""


def elapsed(lane: Lane, now: float) -> str:
    seconds = lane.elapsed(now)
    if lane.started is not None and seconds < 10:
        return f"{int(seconds)}s"
    return duration(seconds) if seconds else ""


def money(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:,.2f}" if cost >= 0.1 or not cost else f"${cost:.2g}"


def cost(usage: Usage) -> str:
    return ("~" * (usage.estimated and usage.cost is not None) + money(usage.cost)) if usage.requests else ""


def tests(check: Check | None) -> str:
    if check is None:
        return ""
    if check.state == "error":
        return "no verdict"
    if check.passed is None and check.failed is None:
        return check.state
    counts = [f"{check.failed:,} failed"] if check.failed else ["failed"] * (check.state == "failed")
    skipped = [f"{check.skipped:,} skipped"] if check.skipped else []
    return ", ".join([*counts, f"{check.passed or 0:,} passed", *skipped])


def load(lane: Lane) -> str:
    return f"{lane.load.cpus:.0%} CPU, {byte_size(lane.load.memory)}" if lane.load else ""


def sandbox(lane: Lane) -> str:
    """How to reach a sandbox that is up."""
    ports = (f"port {inner} at 127.0.0.1:{outer}" for inner, outer in lane.published)
    return ", ".join([*["sandbox kept"] * lane.is_held, *ports])


def waiting(lane: Lane) -> str:
    held, queued = len(lane.held_back), len(lane.waiting) - len(lane.held_back)
    return joined(
        queued and f"{counted(queued, 'follow-up')} waiting", held and f"{counted(held, 'follow-up')} held back"
    )


def verdict(check: Check) -> str:
    return check.state if check.reason == check.state else f"{check.state} ({check.reason})"


def reason(lane: Lane) -> str:
    """To go beside its `state`, which it does not repeat."""
    return one_line(lane.reason.removeprefix("not started: ") if lane.unstarted else lane.reason, 600)


def latest(lane: Lane) -> str:
    """What matters most about it now."""
    if lane.question and lane.question.request:
        return f"waits to send: {lane.question.headline}"
    if lane.question:
        return f"asks: {one_line(lane.question.text)}"
    return reason(lane) or one_line(lane.action, 600)


def failed_cross_tests(run: Run, lane: Lane) -> list[str]:
    """The lanes whose new tests it fails. As in the ranking, one that may only pin the old behaviour does not count."""
    evidence = run.facts.evidence
    if evidence and lane.check and any(each.target == lane.id and each.state == "failed" for each in evidence.grid):
        return [cell.author for cell in votes.count(evidence, {}, rulings=run.rulings_in_force)[lane.id].failed]
    return []


def tests_tone(run: Run, lane: Lane) -> tones.Tone:
    """Green only if no test speaks against the lane."""
    tone = tones.verdict(lane.check)
    return "warning" if tone == "good" and failed_cross_tests(run, lane) else tone


def state_tone(run: Run, lane: Lane) -> tones.Tone:
    return tests_tone(run, lane) if lane.state == "done" and lane.check else tones.state(lane)


def headline_parts(run: Run, lane: Lane, now: float) -> list[tuple[str, tones.Tone]]:
    authors = failed_cross_tests(run, lane)
    parts: list[tuple[str, tones.Tone]] = [
        (state(lane), state_tone(run, lane)),
        (DIRECT_LABEL if run.facts.settings.direct else "", "plain"),
        (elapsed(lane, now), "plain"),
        (size(lane), tones.size(lane)),
        (f"conflicts in {first_paths(lane.conflicts)}" if lane.conflicts else "", "warning"),
        ("on earlier code" * lane.is_behind, "plain"),
        (f"tests: {tests(lane.check)}" if lane.check else "", tests_tone(run, lane)),
        (f"fails new tests of {listed(authors, 4)}" if authors else "", "bad"),
        (cost(lane.usage), "plain"),
        (sandbox(lane), "plain"),
        (waiting(lane), "warning" if lane.held_back else "plain"),
        (latest(lane), "plain"),
    ]
    return [part for part in parts if part[0]]


def headline(run: Run, lane: Lane, now: float) -> str:
    return joined(*(text for text, _ in headline_parts(run, lane, now)))


def summary(run: Run) -> str:
    states = ", ".join(f"{count} {name}" for name, count in Counter(map(state, run.lanes)).items())
    missing = sum(lane.uncollected for lane in run.lanes)
    return joined(
        states,
        missing and f"{missing} not collected",
        run.facts.spending.total_budget and f"{money(run.spent)} of {money(run.facts.spending.total_budget)}",
        run.facts.activity,
        DIRECT_LABEL if run.facts.settings.direct else "",
    )


def summary_above_diff(lane: Lane) -> str:
    """A command's last lines of output sum nothing up."""
    if not lane.summary or lane.spec.is_command:
        return ""
    return "".join(f"# {line}".rstrip() + "\n" for line in lane.summary.split("\n")) + "\n"


def uncollected(lanes: Iterable[Lane]) -> list[str]:
    return [f"Lane {lane.id} is not collected: {latest(lane)}" for lane in lanes if lane.uncollected]


def decision(lane: Lane, tally: Tally) -> str:
    if tally.offered and tally.accepted == tally.offered:
        said = "accepted"
    elif tally.offered and tally.rejected == tally.offered:
        said = "rejected"
    else:
        counts = {"accepted": tally.accepted, "rejected": tally.rejected, "open": tally.open}
        said = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    return "; ".join(
        filter(None, (said, *(f"kept as {what.rpartition('/')[2] if what[0] == '/' else what}" for what in lane.kept)))
    )


def snapshot(taken: Snapshot) -> str:
    source = f"of {one_line(taken.revision, 60)}" if taken.revision else ""
    files = " ".join(filter(None, (counted(taken.files, "file"), source)))
    unsaved = f"{counted(len(taken.unsaved), 'unsaved buffer')}" if taken.unsaved else ""
    return ", ".join(filter(None, (files, byte_size(taken.size), unsaved)))


def footprint(run: Run) -> str:
    """What isolating the lanes took."""
    taken, made = run.facts.snapshot, [lane.footprint for lane in run.lanes if lane.footprint]
    text = f"Snapshot: {snapshot(taken)}, in {_brief(taken.seconds)}, {byte_size(taken.allocated)} allocated."
    if not made or run.facts.settings.direct:
        return text
    methods = " and ".join(dict.fromkeys(each.method for each in made))
    seconds, allocated = (sum(getattr(each, name) for each in made) / len(made) for name in ("seconds", "allocated"))
    return f"{text} Each lane: {methods}, {_brief(seconds)}, {byte_size(allocated)}."


def _brief(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else duration(seconds)


def destinations(lanes: Sequence[LaneSpec]) -> list[str]:
    """Where each key goes, with the agents that use it. What they read of the project goes there too."""
    agents: dict[str, dict[str, None]] = {}
    for lane in lanes:
        for each in lane.policy.credentials:
            where = each.gateway.url if each.gateway else ", ".join(each.hosts)
            is_exposed = each.gateway and each.gateway.scheme == "http" and not is_loopback(each.gateway.name)
            agents.setdefault(where + ", unencrypted" * bool(is_exposed), {})[lane.agent] = None
    return [f"{where} ({', '.join(names)})" for where, names in agents.items()]


def mcp_server(grant: McpGrant) -> str:
    return one_line("; ".join([f"{grant.name}, from {grant.origin}: {grant.what}", *grant.secrets]), 2000)


def inclusions(taken: Snapshot) -> list[str]:
    """What a user should know about the files that lanes got."""
    notes = [f"Ignored files that you included: {listed(taken.included)}."] if taken.included else []
    if ignored := [path for path in taken.ignored if not path.endswith(("__pycache__/", "_cache/"))]:
        notes.append(f"Ignored files left out: {listed(ignored)}. To give lanes one, name it in `include`.")
    return [*notes, *(one_line(note, 1000) for note in taken.notes)]


def mix_result(check: Check, *, is_edited: bool) -> tuple[str, tones.Tone]:
    """For a status line."""
    text = f"mix: {tests(check)}"
    return (f"{text} before your edits", "muted") if is_edited else (text, tones.verdict(check))


def mix(run: Run) -> str:
    if run.checking:
        return "The accepted mix is being checked."
    checked = run.facts.mix
    if checked and checked.decisions == run.facts.decisions:
        when = time.strftime("%H:%M on %d %b", time.localtime(checked.time))
        return f"The accepted mix, as it was at {when}: {verdict(checked.check)}."
    return "The accepted mix is untested." if any(tally.accepted for tally in run.tallies.values()) else ""


def cancelled(before: Run, lanes: Sequence[Lane], named: str | None) -> str:
    if not lanes:
        return "Stopped leaving hunks out." if before.search and named in (None, "all") else "No lane was running."
    kept = " ".join(uncollected(lanes)) or "The work so far is kept."
    held = " Follow-ups that waited are held back." * any(lane.held_back for lane in lanes)
    return f"Stopped {lanes_named(lane.id for lane in lanes)}. {kept}{held}"
