"""Commands that start a run, or get a machine and a project ready for one."""

import asyncio
from dataclasses import replace
from pathlib import Path

from fanlane.lsp.attaching import attached
from fanlane.lsp.commands.call import Call, in_thread
from fanlane.lsp.prewarm import prepare
from fanlane.lsp.uris import real_path
from fanlane.model.errors import UsageError
from fanlane.model.run import Run
from fanlane.model.text import counted, encodable, one_line, shown_path
from fanlane.protocol import commands, wire
from fanlane.service import configuration
from fanlane.service.admin import trusting
from fanlane.service.confirming import GoAhead
from fanlane.service.previews.choosing import suggestion
from fanlane.service.start.agents import AgentResolver
from fanlane.service.start.estimate import estimate
from fanlane.service.start.importing import import_patches
from fanlane.service.start.mcp.granting import availability
from fanlane.service.start.paths import matching_paths
from fanlane.service.start.planning import PRESETS, RunPlan, plan_run
from fanlane.service.start.providers import provider_names
from fanlane.service.start.request import Choice, Request, checked_prompt
from fanlane.service.start.starting import snapshot_for, start
from fanlane.views import replies, words
from fanlane.views.actions import action
from fanlane.views.cards import plan_rows
from fanlane.views.runs import run_view
from fanlane.workspace.project import find_project


async def options(call: Call, _: commands.Params) -> wire.Options:
    found = await asyncio.to_thread(_options, call)
    call.spawn(prepare(call.client, call.context, found.choice, call.buffers(), call.window.early))
    return found


def _options(call: Call) -> wire.Options:
    root = (project := find_project(call.context.cwd)).root
    configured = configuration.configuration(call.context, root)
    roster, last = AgentResolver(call.context, configured), call.context.store.recall(root, "last-choice")
    tiered = [entry.partition(":") for entries in configured.tiers.values() for entry in entries]
    choice = Choice.model_validate_json(last) if last else Choice(agents=roster.default_lanes())
    servers = [
        wire.McpOption(name=name, usable=usable, detail=one_line(detail, 400))
        for name, usable, detail in availability(call.context, configured)
    ]
    # A form could not take back the grant of a server that it does not offer.
    still_granted = [each.name for each in servers if each.usable and each.name in choice.mcp]
    return wire.Options(
        project=encodable(str(root)),
        choice=choice.model_copy(update={"mcp": still_granted}),
        agents=[
            wire.AgentOption(
                name=each.name,
                usable=each.usable,
                detail=one_line(each.detail, 400),
                models=list(dict.fromkeys(model for name, _, model in tiered if name == each.name and model)),
            )
            for each in roster.availability()
        ],
        tiers=list(configured.tiers),
        templates=list(configured.config.templates),
        providers=provider_names(configured),
        networks=list(PRESETS),
        mcp=servers,
        preview=None if configured.config.preview is not None else suggestion(call.context, project),
    )


@in_thread
def paths(call: Call, params: commands.SearchParams) -> wire.Paths:
    return wire.Paths(paths=matching_paths(find_project(call.context.cwd).root, params.query, params.limit))


def _plan(call: Call, params: commands.StartParams) -> RunPlan:
    selected = [wire.Attachment(kind="selection", **params.selection.model_dump())] if params.selection else []
    given = attached(call.context.cwd, checked_prompt(params.task), [*selected, *params.attachments])
    # What an editor sent is not part of the request, which is searched for keys and remembered.
    fields = params.model_dump(include=set(Request.model_fields))
    request = Request.model_validate(fields | {"task": given.text, "attach": [*params.attach, *given.paths]})
    planned = plan_run(call.context, request, given.files)
    unreadable = [
        str(path.relative_to(planned.project.root))
        for path, document in call.client.documents.by_path.items()
        if document.is_unsaved and not document.saved.is_utf8 and path.is_relative_to(planned.project.root)
    ]
    notes = [f"Lanes get the saved version of {words.listed(unreadable)}, which is not UTF-8."] * bool(unreadable)
    return replace(planned, notes=(*planned.notes, *notes))


@in_thread
def plan(call: Call, params: commands.StartParams) -> wire.Plan:
    with snapshot_for(call.context, _plan(call, params), call.buffers()) as (snapshot, planned):
        where = {"folder": params.folder} if params.folder else {}
        asks = [action("trust", "Grant what this project asks for", "trust", None, confirm=True, **where)]
        early = call.window.early.get(planned.project.root)
        is_known = early and early.is_for(snapshot, planned.settings)
        return wire.Plan(
            lanes=len(planned.lanes),
            rows=plan_rows(
                planned, snapshot, estimate(call.context, planned.lanes, planned.settings, planned.spending)
            ),
            notes=[*(early.notes if early and is_known else ()), *planned.notes, *words.inclusions(snapshot)],
            actions=asks if planned.configuration.is_waiting else [],
            shown=planned.fingerprint(snapshot),
        )


async def run(call: Call, params: commands.StartParams) -> wire.Run:
    buffers = await call.settled_buffers()

    def begin() -> Run:
        started = start(call.context, _plan(call, params), buffers, GoAhead(shown=params.shown))
        choice = Choice.model_validate(params.model_dump(include=set(Choice.model_fields)))
        call.context.store.remember(started.root, "last-choice", choice.model_dump_json())
        return started

    started = await asyncio.to_thread(begin)
    await _introduce(call, started)
    return run_view(started, call.context.home)


async def _introduce(call: Call, started: Run) -> None:
    early = call.window.early.pop(started.root, None)
    if early and not early.is_for(started.facts.snapshot, started.facts.settings):
        early.task.cancel()
    call.run_list.adopt(started)
    await call.run_list.load()
    await call.run_list.draw()
    if not call.client.can.plugin:
        call.client.show(call.context.home.status_page(started.id), focus=False)
        for note in started.facts.notes:
            call.client.say(note)


async def import_(call: Call, params: commands.ImportParams) -> wire.Reply:
    def begin() -> Run:
        path = real_path(params.patch) or call.context.cwd / Path(params.patch).expanduser()
        paths = (
            sorted(each for each in path.iterdir() if each.suffix in (".patch", ".diff")) if path.is_dir() else [path]
        )
        if not paths:
            raise UsageError(f"{shown_path(str(path))} holds no .patch or .diff file. Name a patch.")
        return import_patches(call.context, paths, Request(task=""), call.buffers())

    started = await asyncio.to_thread(begin)
    await _introduce(call, started)
    return wire.Reply(message=f"Imported {counted(len(started.lanes), 'lane')} as run {started.id}.")


@in_thread
def trust(call: Call, params: commands.ConsentParams) -> wire.Reply:
    if params.dry_run:
        return replies.trusted(trusting.asked_for(call.context), dry_run=True)
    return replies.trusted(trusting.trust(call.context, GoAhead(params.yes, params.shown)))
