"""Commands that get this machine ready for a run."""

import asyncio
from pathlib import Path

from fanlane.lsp.commands.call import Call, in_terminal, in_thread
from fanlane.lsp.steps import with_progress
from fanlane.lsp.uris import real_path
from fanlane.model.text import one_line, shown_path
from fanlane.protocol import commands, wire
from fanlane.service.admin import installing, machine
from fanlane.service.admin.first_run import first_run
from fanlane.service.start.demo import start_demo
from fanlane.views import markdown
from fanlane.views.first_run import install_choices, setup_view
from fanlane.views.machine import browser_line, providers_table
from fanlane.views.next_steps import as_actions


async def setup(call: Call, params: commands.Params) -> wire.Setup:
    if not call.client.can.plugin:
        call.client.say("In a terminal, run: fanlane setup")
    return setup_view(await asyncio.to_thread(first_run, call.context), params.folder)


async def install(call: Call, params: commands.InstallParams) -> wire.Reply:
    if (name := params.agent) is None:
        return install_choices(await asyncio.to_thread(machine.agents, call.context), params.folder)
    if name == "sandbox":
        await asyncio.to_thread(installing.sandbox_install, call.context)  # Refuses before a terminal opens.
        return in_terminal("agents", "install", "sandbox")
    local = [real_path(params.package) or Path(params.package)] if params.package else []
    said = await with_progress(
        call.client,
        f"Installing {one_line(name, 40)}",
        lambda report: installing.install(call.context, name, report, local),
    )
    lacking = [each for each in await asyncio.to_thread(machine.agents, call.context) if each.name == name]
    ways = (way for each in lacking for way in each.ways)
    return wire.Reply(message=said, actions=as_actions(ways, "", {"folder": params.folder}))


async def demo(call: Call, _: commands.Params) -> wire.Reply:
    run = await with_progress(
        call.client, "Starting the demo", lambda _: start_demo(call.context, None, ()), cancellable=False
    )
    return wire.Reply(
        message=f"Three scripted lanes have started on a sample project. Open {shown_path(str(run.root))} to see them.",
        folder=run.root.as_uri(),
    )


@in_thread
def agents(call: Call, _: commands.Params) -> wire.Reply:
    found = machine.agents(call.context)
    rows = ((each.name, "yes" if each.usable else "no", one_line(each.detail, 400)) for each in found)
    return wire.Reply(
        document=markdown.page("Agents", markdown.table(("Agent", "Usable", "Detail"), rows)),
        actions=as_actions({way.title: way for each in found for way in each.ways}.values()),
    )


@in_thread
def doctor(call: Call, params: commands.DoctorParams) -> wire.Reply:
    from fanlane.service.admin.browser import browser_state

    browser = browser_state(call.context)
    examined = machine.examine_providers(call.context, params.providers, (lambda *_: None) if params.verify else None)
    checks = [(each.name, result.name, result.outcome, result.detail) for each in examined for result in each.results]
    return wire.Reply(
        document=markdown.page(
            "Sandboxes",
            markdown.wire_table(providers_table(examined)),
            [f"- {markdown.escaped(line)}" for line in machine.advice(examined, suggest=not params.providers)],
            markdown.table(("Provider", "Check", "Result", "Detail"), checks) if checks else [],
            [markdown.escaped(browser_line(browser))],
        ),
        actions=as_actions(browser.ways, "", {"folder": params.folder}),
    )


async def image(call: Call, _: commands.Params) -> wire.Reply:
    return in_terminal("image")
