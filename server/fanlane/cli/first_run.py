"""`setup`: leads from an installed fanlane to a running lane."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from fanlane.cli.arguments import AsJson, here
from fanlane.cli.asking import at_a_terminal, choose, showing_progress
from fanlane.cli.login import ask_and_keep
from fanlane.cli.next_steps import advice
from fanlane.cli.output import complain, note, say, say_json
from fanlane.model.errors import FanlaneError, instead

if TYPE_CHECKING:
    from fanlane.service.admin.first_run import Step
    from fanlane.service.context import Context

_FANLANE = (sys.executable, "-P", "-m", "fanlane")


def setup(as_json: AsJson = False) -> None:
    """Lead to a first run: a sandbox, Node, an agent, a key and the demo.

    Example: fanlane setup
    """
    from fanlane.service.admin.first_run import first_run
    from fanlane.views.first_run import setup_view

    context = here()
    found = first_run(context)
    if as_json:
        say_json(setup_view(found))
        return
    for index in range(len(found.steps)):
        _show(step := found.steps[index])
        while not step.done and at_a_terminal() and _attempt(context, step):
            found = first_run(context)
            _show(step := found.steps[index])
        if not step.done and not at_a_terminal():
            logins = (instead(f"Give a key for {each.address}", "login", name=each.name) for each in step.accounts)
            for line in advice([*step.ways, *logins]):
                say(f"    {line}")
    if not found.ready:
        raise FanlaneError("No agent can run yet. Take the steps that are left, then run `fanlane setup` again.")
    say('\nReady. In a project: fanlane run "YOUR TASK"', "bold")
    if at_a_terminal() and (task := _task(context)):
        os.execv(sys.executable, [*_FANLANE, "run", "--", task])


def install(context: "Context", name: str, local: Sequence[Path] = ()) -> None:
    from fanlane.service.admin import installing

    if name == "sandbox":
        command = installing.sandbox_install(context)
        note(f"$ {command}")
        if status := subprocess.call(["/bin/sh", "-c", command], cwd="/"):
            raise FanlaneError(f"That command ended with status {status}. Put right what it says, then try again.")
        context.store.database.wake()
    else:
        with showing_progress() as report:
            said = installing.install(context, name, report, local)
        note(said)


def _show(step: "Step") -> None:
    say(f"[{'x' if step.done else ' '}] {step.title}. {step.detail}", "green" if step.done else "bold")


def _attempt(context: "Context", step: "Step") -> bool:
    """False if the user passes the step over, or fanlane cannot do it."""
    from fanlane.views.first_run import login

    try:
        if step.accounts and (account := choose({login(each, None).title: each for each in step.accounts})):
            ask_and_keep(context, account)
            return True
        if len(step.ways) == 1:
            way = step.ways[0] if typer.confirm(f"{step.ways[0].title}?", default=True, err=True) else None
        else:
            way = choose({each.title: each for each in step.ways}) if step.ways else None
        if way and way.verb == "demo":
            subprocess.call([*_FANLANE, "demo"])
        elif way:
            install(context, str(way.arguments["agent"]))
        return way is not None
    except FanlaneError as error:
        complain(str(error))
        return True


def _task(context: "Context") -> str:
    from fanlane.workspace.project import find_project

    try:
        root = find_project(context.cwd).root
    except FanlaneError:
        return ""
    return str(typer.prompt(f"A task for {root.name} (or Enter to stop here)", "", show_default=False)).strip()
