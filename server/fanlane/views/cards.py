"""Facts in rows: a lane's authority card, a check, a network log, a plan, the statistics and the disk."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from fanlane.model.check import Check
from fanlane.model.images import Install
from fanlane.model.lane import Fact, Lane
from fanlane.model.network import LogEntry
from fanlane.model.run import DIRECT_LABEL
from fanlane.model.snapshot import Snapshot
from fanlane.model.text import byte_size, counted, duration, one_line, shown_path
from fanlane.protocol import wire
from fanlane.runner.preamble import preamble
from fanlane.views import referee, spending, words

if TYPE_CHECKING:
    from fanlane.service.admin.garbage_collection import Survey
    from fanlane.service.admin.statistics import AgentStats
    from fanlane.service.start.estimate import Estimate
    from fanlane.service.start.planning import RunPlan

_TOPICS = ("Files", "Network", "Credentials", "Isolation")


def _rows(pairs: Iterable[tuple[str, str]]) -> list[wire.Row]:
    return [wire.Row(label=label, value=one_line(value, 2000)) for label, value in pairs if value]


def authority_card(lane: Lane) -> list[wire.Section]:
    facts = [*lane.facts, *_grants(lane)]
    if not lane.facts:
        why = "none: it came from a patch" if lane.spec.installed is None else "not started, so it has reported nothing"
        facts.append(Fact("Isolation", "sandbox", why))
    sections = [
        wire.Section(title=topic, rows=_rows((fact.label, fact.value) for fact in facts if fact.topic == topic))
        for topic in _TOPICS
    ]
    return [section for section in sections if section.rows]


def _grants(lane: Lane) -> Iterator[Fact]:
    policy, usage = lane.spec.policy, lane.usage
    hosts = (each if each in policy.allowed else f"{each} (for MCP)" for each in lane.spec.hosts)
    if module := lane.spec.module:
        yield Fact("Files", "module", f"{shown_path(str(module.file))}, read anew for each turn")
        shell = words.joined(module.shell_provider, module.shell_image)
        yield Fact("Isolation", "checks and shells", f"on {shell}" if shell else "none: no other sandbox worked")
        yield Fact("Credentials", "in the lane", "none")
        return
    yield Fact("Network", "allowed", ", ".join(hosts) or "nothing")
    yield Fact(
        "Network", "host ports", ", ".join(map(str, policy.ports)) or "none; grant one with `ports` under [network]"
    )
    yield Fact(
        "Network", "denied", "everything else" + (f"; it tried {words.listed(lane.denied)}" if lane.denied else "")
    )
    if policy.web_search:
        yield Fact("Network", "web search", "the model's vendor may search and fetch any host for it")
    for each in lane.spec.mcp:
        yield Fact("Network", "MCP server", f"{each.name}, from {each.origin}: {each.what}")
    yield Fact("Network", "published", ", ".join(f"{inner} at 127.0.0.1:{outer}" for inner, outer in lane.published))
    yield Fact("Isolation", "in use now", words.load(lane))
    for credential, payer in zip(policy.credentials, lane.spec.payers, strict=True):
        yield Fact("Credentials", "brokered", f"{payer}; sent only to {', '.join(credential.hosts)}")
    kept = [f"MCP server {each.name}: {secret}" for each in lane.spec.mcp for secret in each.secrets]
    yield from (Fact("Credentials", "brokered", each) for each in kept)
    yield Fact("Credentials", "in the lane", "placeholders only" if policy.credentials or kept else "none")
    if usage.requests:
        tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
        yield Fact("Credentials", "spent", f"{words.cost(usage)}: {counted(usage.requests, 'request')}, {tokens}")
    if policy.budget:
        yield Fact("Credentials", "budget", words.money(policy.budget))


def check_rows(check: Check | None) -> list[wire.Row]:
    if check is None:
        return _rows([("result", "not checked")])
    failures = [
        (
            "regression" if each.name in check.regressions else "failing",
            words.joined(each.name, each.file and f"{shown_path(each.file)}:{each.line or 1}", each.message),
        )
        for each in check.failures[:30]
    ]
    groups = {"fixed": check.fixed, "failed before too": check.already_failing, "flaky": check.flaky}
    named = [(label, words.listed(names)) for label, names in groups.items()]
    return _rows([("result", words.verdict(check)), *failures, *named])


def network_table(entries: Sequence[LogEntry]) -> wire.Table:
    rows = [
        [
            time.strftime("%H:%M:%S", time.localtime(entry.time)),
            entry.outcome,
            f"{entry.method} {entry.host}{entry.path}",
            str(entry.status or ""),
            byte_size(entry.received) if entry.received else "",
            entry.credential or "",
            entry.reason,
        ]
        for entry in entries
    ]
    table = _table(["Time", "Outcome", "Request", "Status", "Received", "Key", "Reason"], rows)
    for entry, row in zip(entries, table.rows, strict=True):
        row.tones.extend(["plain"] * len(row.cells))
        row.tones[1] = "plain" if entry.outcome == "allowed" else "bad"
    return table


def plan_rows(plan: "RunPlan", snapshot: Snapshot, estimate: "Estimate | None") -> list[wire.Row]:
    lanes, settings = plan.lanes, plan.settings
    agents = Counter(
        one_line(lane.installed.argv[-1], 60) if lane.installed and lane.agent == "command" else lane.label
        for lane in lanes
    )
    hosts = dict.fromkeys(host for lane in lanes for host in lane.hosts)
    ports = [f"host port {port}" for port in settings.keyless.ports]
    network = words.listed([*hosts, *ports])
    if lanes[0].module and (beside := words.listed([*hosts, *settings.keyless.hosts, *ports])):
        network = f"none for a module; {beside} for the rest"
    budget = lanes[0].policy.budget
    limits = [
        duration(settings.time_limit),
        f"{byte_size(settings.memory)} of memory",
        words.money(budget) if budget else "",
    ]
    return _rows(
        [
            ("Mode", DIRECT_LABEL if settings.direct else "plans only, with no edits" if settings.plan else ""),
            ("Lanes", ", ".join(name if count == 1 else f"{count} x {name}" for name, count in agents.items())),
            ("Sandbox", ", ".join(dict.fromkeys(words.joined(lane.provider, lane.image) for lane in lanes))),
            ("GPU", settings.gpu and f"{settings.gpu}. Agents' own sandboxes are off, as they would hide it"),
            ("Network", network or "none"),
            ("Limits", ", ".join(filter(None, limits)) + " for each lane"),
            *spending.planned(lanes, plan.spending, estimate),
            ("Referee", referee.planned(plan.referee)),
            ("Paid by", "; ".join(dict.fromkeys(payer for lane in lanes for payer in lane.payers)) or "no key"),
            ("Attached", words.listed(each.name for each in plan.attachments)),
            ("Key and code go to", "; ".join(words.destinations(plan.specs))),
            *(("MCP server", words.mcp_server(each)) for each in lanes[0].mcp),
            ("Browser", "Chromium in each lane, logged in nowhere" if settings.browser else ""),
            ("Web search", "by the model's vendor, on any host" if lanes[0].policy.web_search else ""),
            ("Gate", "what could send, buy, delete or publish waits for you" if settings.browser else ""),
            ("Included", words.snapshot(snapshot)),
            ("Unsaved", words.listed(snapshot.unsaved)),
            ("Dependencies", words.listed(snapshot.dependencies)),
            ("Beside it", words.listed(map(str, (*settings.siblings, *settings.linked)))),
            ("Variables", words.listed(settings.variables)),
            ("Setup", settings.setup or ""),
            ("Install", _install(settings.install)),
            ("Check", settings.check or "none"),
            ("Pictures", f"of {words.listed(plan.app.pages)}, served by {plan.app.command}" if plan.app else ""),
            ("Preamble", next(filter(None, (" ".join(preamble(settings, lane)) for lane in lanes)), "")),
        ]
    )


def _install(install: Install | None) -> str:
    if not install or not install.registries:
        return ""
    reached = words.listed([*install.registries.hosts, *(f"host port {port}" for port in install.registries.ports)])
    return f"{'once, ' if install.is_needed else 'by the setup, '}from {reached}"


def statistics_table(records: Sequence["AgentStats"]) -> wire.Table:
    rows = [
        [
            each.agent,
            each.model or "",
            f"{each.lanes_kept:,} of {each.lanes:,}",
            f"{each.kept:,} of {each.offered:,}",
            duration(each.seconds / each.lanes),
            words.money(each.cost),
            words.money(None if each.cost is None else each.cost / each.kept) if each.kept else "",
        ]
        for each in records
    ]
    return _table(["Agent", "Model", "Lanes kept", "Hunks kept", "Time a lane", "Cost", "Cost a kept hunk"], rows)


def disk_table(found: "Survey") -> wire.Table:
    rows = [
        [
            words.title(each.run),
            shown_path(str(each.run.root)),
            byte_size(each.size),
            words.joined("goes" if each.goes else "stays", each.why),
        ]
        for each in found.runs
    ]
    fate = words.joined("stays", "the database has no record of it")
    rows += [
        [shown_path(str(each.folder)), shown_path(str(each.project or "")), byte_size(each.size), fate]
        for each in found.unrecorded
    ]
    rows += [[name, "", byte_size(size), ""] for name, size in (*found.shared.items(), ("in all", found.total))]
    return _table(["What", "Project", "Disk", "Fate"], rows)


def freed(before: int, after: int) -> str:
    return f"Freed {byte_size(max(0, before - after))}. fanlane now uses {byte_size(after)}."


def _table(columns: list[str], rows: list[list[str]]) -> wire.Table:
    cells = [[one_line(cell, 500) for cell in row] for row in rows]
    return wire.Table(columns=columns, rows=[wire.TableRow(lane=None, cells=row) for row in cells])
