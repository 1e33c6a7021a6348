"""fanlane as a stranger gets it: installed outside the checkout."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from fanlane.cli.app import create_app
from tests.support.editor import Editor
from tests.support.user import NUMBERS

PARTS = ("pyproject.toml", "README.md", "LICENSE", "server", "providers")


@pytest.fixture
def source(user):
    """A repository of what is in the checkout now."""
    folder = user.root / "source"
    folder.mkdir()
    for name in PARTS:
        if Path(name).is_dir():
            shutil.copytree(name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(name, folder)
    user.sh("git init -q; git add -A; git -c user.name=u -c user.email=u@example.test commit -qm all", cwd=folder)
    return folder


@pytest.mark.timeout(600)
@pytest.mark.parametrize(("installer", "form"), [("pip", "wheel"), ("uv", "git")])
def test_it_does_the_main_job_and_serves_an_editor(numbers, api, tools, source, installer, form):
    user, uv, python = numbers, tools / "uv/bin/uv", os.path.realpath(sys.executable)
    offline = ("--no-index", "--find-links", tools / "wheels")

    def call(*command):
        subprocess.run(command, cwd=user.root, env=user.env, check=True)

    wanted = f"git+{source.as_uri()}"
    if form == "wheel":
        call(uv, "build", "--quiet", "--wheel", "--python", python, *offline, "--out-dir", "built", source)
        (wanted,) = (user.root / "built").glob("*.whl")
    if installer == "pip":
        call(python, "-m", "venv", "venv")
        call("venv/bin/pip", "install", "--quiet", "--no-compile", *offline, wanted)
        user.program = str(user.root / "venv/bin/fanlane")
    else:
        call(uv, "tool", "install", "--quiet", "--python", python, *offline, wanted)
        user.program = str(user.home / ".local/bin/fanlane")
    shutil.rmtree(source)

    request = 'curl -s -H "x-api-key: $ANTHROPIC_API_KEY" https://api.anthropic.com/v1/models'
    user.run(f"{request}; sed -i 's/^line 5$/five/' f", options=("--credential", "anthropic"))
    assert [each.key for each in api.requests] == [api.keys["ANTHROPIC_API_KEY"]]

    async def accept():
        editor = await Editor(user).start()
        editor.open("f")
        await editor.do("accept", lane="A")
        await editor.stop()
        return editor.text("f")

    assert asyncio.run(accept()) == NUMBERS.replace("line 5\n", "five\n")


def test_every_help_has_an_example():
    commands = typer.main.get_command(create_app()).commands
    assert [name for name, command in commands.items() if f"Example: fanlane {name}" not in command.help] == []


def test_the_shell_completes_commands(user):
    user.env |= {"_FANLANE_COMPLETE": "complete_bash", "COMP_WORDS": "fanlane acc", "COMP_CWORD": "1"}
    assert user.fanlane() == "accept\n"
