"""`run` and `status`."""

import sys
import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fanlane.cli.arguments import (
    AsJson,
    Attach,
    Budget,
    Check,
    Command,
    CrossTests,
    Detach,
    NoCheck,
    Providers,
    Revision,
    RunName,
    check_command,
    here,
    the_run,
)
from fanlane.cli.output import grid, note, say, say_json, say_table
from fanlane.model.errors import UsageError
from fanlane.model.quantities import amount
from fanlane.model.text import shown_path

if TYPE_CHECKING:
    from fanlane.model.run import Run
    from fanlane.service.context import Context
    from fanlane.service.start.request import Request


def _option(*names: str, panel: str, **more: Any) -> Any:
    return typer.Option(*names, rich_help_panel=panel, show_default=False, **more)


_dollars = partial(_option, metavar="USD", parser=amount, panel="Limits")


class RunCommand(Command):
    """Remembers how --agent and --command were interleaved, since lanes are lettered in that order."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        order = self.make_parser(ctx).parse_args(list(args))[2]
        ctx.meta["kinds"] = [each.name for each in order if each.name in ("agent", "command")]
        return super().parse_args(ctx, args)


def run(
    invocation: typer.Context,
    task: Annotated[str, typer.Argument(metavar="TASK", help="What the agents should do. `-` reads it from stdin.")],
    agent: Annotated[
        list[str] | None,
        _option(
            "--agent",
            "-a",
            metavar="NAME[:MODEL]",
            help="A lane with this agent. By default, one for each that is ready.",
            panel="Lanes",
        ),
    ] = None,
    command: Annotated[
        list[str] | None,
        _option(
            "--command", metavar="SHELL", help="A lane that runs this, with the task in `FANLANE_TASK`.", panel="Lanes"
        ),
    ] = None,
    count: Annotated[
        int | None,
        _option(
            "--count", "-n", metavar="N", help="This many lanes, dealt round the agents and commands.", panel="Lanes"
        ),
    ] = None,
    mix: Annotated[
        str | None,
        _option("--mix", metavar="TIER=SHARE,...", help="Lanes by tier, like frontier=50,fast=50.", panel="Lanes"),
    ] = None,
    template: Annotated[
        str | None, _option("--template", metavar="NAME", help="A fan-out from the config.", panel="Lanes")
    ] = None,
    ask: Annotated[
        bool,
        _option("--ask", help="Bring an agent's permission requests to you, in place of allowing them.", panel="Lanes"),
    ] = False,
    plan: Annotated[
        bool, _option("--plan", help="Lanes write a plan, and edit nothing. Then fan out the best.", panel="Lanes")
    ] = False,
    until_pass: Annotated[
        bool,
        _option("--until-pass", help="Start lanes in turn, cheapest first, until one has evidence.", panel="Lanes"),
    ] = False,
    retry: Annotated[
        bool | None,
        _option("--retry/--no-retry", help="Give a lane that breaks tests its failures, once.", panel="Lanes"),
    ] = None,
    attach: Attach = None,
    browser: Annotated[
        bool, _option("--browser", help="Give lanes a browser that you can watch.", panel="Authority")
    ] = False,
    gpu: Annotated[bool, _option("--gpu", help="Give lanes this machine's GPU.", panel="Authority")] = False,
    network: Annotated[
        str | None,
        _option(
            "--network", metavar="PRESET", help="none, model (the default), github or registries.", panel="Authority"
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        _option("--allow-host", metavar="HOST", help="A host that lanes may reach.", panel="Authority"),
    ] = None,
    allow_port: Annotated[
        list[int] | None,
        _option("--allow-port", metavar="PORT", help="A port of this machine that lanes may reach.", panel="Authority"),
    ] = None,
    credential: Annotated[
        list[str] | None,
        _option("--credential", metavar="NAME", help="A key that the broker adds for lanes.", panel="Authority"),
    ] = None,
    mcp: Annotated[
        list[str] | None,
        _option("--mcp", metavar="NAME", help="An MCP server of your own agents', for lanes.", panel="Authority"),
    ] = None,
    include: Annotated[
        list[str] | None,
        _option(
            "--include",
            metavar="PATH",
            help="An ignored or secret file to give lanes.",
            panel="Authority",
        ),
    ] = None,
    direct: Annotated[
        bool,
        _option(
            "--direct", help="One lane that writes directly to the original. Undo takes it back.", panel="Authority"
        ),
    ] = False,
    time_limit: Annotated[
        str | None, _option("--time-limit", metavar="30m", help="For each lane.", panel="Limits")
    ] = None,
    memory: Annotated[str | None, _option("--memory", metavar="4G", help="For each lane.", panel="Limits")] = None,
    disk: Annotated[
        str | None, _option("--disk", metavar="20G", help="What each lane may write.", panel="Limits")
    ] = None,
    parallel: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Lanes at once. By default, as memory allows.", rich_help_panel="Limits"),
    ] = None,
    budget: Budget = None,
    total_budget: Annotated[float | None, _dollars("--total-budget", help="For all lanes together.")] = None,
    referee_budget: Annotated[
        float | None, _dollars("--referee-budget", help="Start a referee if the best lanes are level.")
    ] = None,
    preview: Annotated[
        str | None,
        _option("--preview", metavar="SHELL", help="Serves the app, for pictures of each lane's.", panel="Previews"),
    ] = None,
    page: Annotated[
        list[str] | None,
        _option("--page", metavar="PATH", help="A page to photograph. By default, `/`.", panel="Previews"),
    ] = None,
    provider: Providers = None,
    image: Annotated[
        list[str] | None, typer.Option(metavar="OCI", help="An image in place of this machine's toolchain.")
    ] = None,
    setup: Annotated[
        str | None, typer.Option(metavar="SHELL", help="Runs once in a sandbox, before all lanes.")
    ] = None,
    publish: Annotated[
        list[int] | None, typer.Option(metavar="PORT", help="Make this port of each lane reachable on 127.0.0.1.")
    ] = None,
    keep_sandbox: Annotated[
        bool,
        typer.Option("--keep-sandbox", help="Leave what a lane started running, with no network, until you cancel it."),
    ] = False,
    check: Check = None,
    no_check: NoCheck = False,
    cross_tests: CrossTests = None,
    revision: Revision = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Give a task to several lanes, and watch them.

    Each lane gets your files as they are now. With several providers or images, every lane runs on each.

    Example: fanlane run "Add retries to the client" --agent claude --agent codex
    """
    from fanlane.cli.confirming import started
    from fanlane.service.start.request import Request

    request = Request(
        task=_task_from_stdin() if task == "-" else task,
        order=invocation.meta["kinds"],
        agents=agent or [],
        commands=command or [],
        count=count,
        mix=mix,
        template=template,
        providers=provider or [],
        images=image or [],
        check=check_command(check, no_check),
        cross_tests=cross_tests,
        setup=setup,
        network=network,
        allow_hosts=allow_host or [],
        allow_ports=allow_port or [],
        credentials=credential or [],
        mcp=mcp or [],
        time_limit=time_limit,
        memory=memory,
        disk=disk,
        budget=budget,
        parallel=parallel,
        include=include or [],
        revision=revision,
        direct=direct,
        publish=publish or [],
        keep_sandbox=keep_sandbox,
        ask=ask or None,
        plan=plan,
        attach=attach or [],
        until_pass=until_pass,
        retry=retry,
        total_budget=total_budget,
        referee_budget=referee_budget,
        browser=browser,
        preview=preview,
        pages=page or [],
        gpu=gpu,
    )
    context = replace(here(), spawned=invocation.obj)
    begun = started(context, request)

    from fanlane.cli.watching import attend  # Only now, so that the lanes do not wait for it.

    attend(context, begun, detach=detach, as_json=as_json)


def again(
    run: RunName,
    task: Annotated[
        str | None, typer.Argument(metavar="TASK", help="In place of its task. `-` reads it from stdin.")
    ] = None,
    lane: Annotated[str | None, typer.Option("--lane", metavar="LANE", help="Only with this lane's agent.")] = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Start a new run with an earlier one's agents and options, on your files as they are now.

    Example: fanlane again last "Add retries, but only to GET requests"
    """
    from fanlane.cli.watching import attend
    from fanlane.service.start.repeating import request_again

    context, found = the_run(run)
    request = request_again(context, found, lane)
    if task is not None:
        request = request.model_copy(update={"task": _task_from_stdin() if task == "-" else task})
    attend(context, start_again(context, found, request), detach=detach, as_json=as_json)


def start_again(context: "Context", earlier: "Run", request: "Request") -> "Run":
    """In the folder that the earlier run was started in."""
    from fanlane.cli.confirming import started

    context.check_own(earlier)
    folder = earlier.root / earlier.facts.snapshot.project.folder
    context = replace(context, cwd=folder if folder.is_dir() else earlier.root)
    return started(context, request)


def _task_from_stdin() -> str:
    from fanlane.service.start.request import LONGEST_TASK

    if sys.stdin and sys.stdin.isatty():
        note("Type the task, and end it with Ctrl-D.")
    content = sys.stdin.buffer.read(LONGEST_TASK + 1) if sys.stdin else b""
    try:
        # One that was cut here is refused for its length.
        return content.decode(errors="strict" if len(content) <= LONGEST_TASK else "replace")
    except UnicodeDecodeError as error:
        raise UsageError(f"The task is not UTF-8, at byte {error.start + 1:,}. Convert it, as with iconv.") from None


def status(
    run: Annotated[
        str | None, typer.Argument(metavar="RUN", help="A run's id, or `last`. Without one, a list.")
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", "-w", help="Until it has finished.")] = False,
    everywhere: Annotated[bool, typer.Option("--all", help="List the runs of every project.")] = False,
    search: Annotated[
        str, typer.Option(metavar="WORDS", help="List the runs with these words in their task, agents or models.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Show a run's lanes, or list the project's runs.

    Example: fanlane status last --wait
    """
    from fanlane.cli.watching import show, watch
    from fanlane.service.lanes.held_requests import mark_shown
    from fanlane.service.runs import list_runs
    from fanlane.views import words
    from fanlane.views.runs import run_view
    from fanlane.views.titles import short_tasks

    if run is not None:
        context, found = the_run(run)
        for line in () if as_json else found.facts.notes:
            note(line)
        show(context, watch(context, found, quietly=as_json) if wait else found, as_json=as_json, waits=wait)
        return
    context = here()
    listed = list_runs(context, everywhere=everywhere, query=search)
    runs = [watch(context, each, quietly=True) if wait else each for each in listed]
    if as_json:
        mark_shown(lane for each in runs for lane in each.lanes)
        say_json({"runs": [run_view(each, context.home) for each in runs]})
    elif not runs and search:
        say("No run has all of those words.")
    elif not runs:
        say('There are no runs here. Start one with: fanlane run "TASK"')
    else:
        tasks = short_tasks(runs)
        rows = [
            (
                each.id,
                time.strftime("%Y-%m-%d %H:%M", time.localtime(each.facts.created)),
                shown_path(str(each.root)) if everywhere else "",
                words.summary(each),
                tasks[each.id],
            )
            for each in runs
        ]
        say_table(grid(("Run", "Started", "Project", "Lanes", "Task"), rows))
