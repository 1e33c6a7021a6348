"""Bad input gets a short error with the fix, before anything is spent or left behind."""

import os
import sqlite3

import pytest

from tests.support.agents import agents_path
from tests.support.user import tree

RUN = ("run", "a task", "--command", "true")


def refused(user, *arguments, status=2):
    before = tree(user.project, with_git=True)
    said = user.fanlane(*arguments, status=status)
    assert len(said.splitlines()) <= 8 and "bug" not in said
    assert tree(user.project, with_git=True) == before
    assert not any(user.state.glob("runs/*")) and not any(user.state.glob("snapshots/*/*"))
    return said


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("run", " \n", "--command", "true"), "task is empty"),
        (("run", "x" * 110_000, "--command", "true"), "at most 100 KB"),
        (("run", "a task"), "fanlane agents install claude"),
        (("run", "a task", "--agent", "cluade"), "Did you mean claude?"),
        (("run", "a task", "--agent", "codex"), "fanlane agents install codex"),
        (("run", "a task", "--command", ""), "command is empty"),
        (("run", "a task", "--mix", "frontier"), "like frontier=50,fast=50"),
        (("run", "a task", "--mix", "cheap=1"), "Choose from: frontier, fast"),
        (("run", "a task", "--template", "nightly"), "[templates.NAME]"),
        ((*RUN, "--provider", "docker"), "Choose from: auto, podman, bubblewrap"),
        ((*RUN, "--credential", "vendor"), "[credentials.NAME]"),
        ((*RUN, "--credential", "anthropic"), "fanlane login anthropic"),
        ((*RUN, "-n", "0"), "Give 1 to 200"),
        ((*RUN, "--time-limit", "soon"), "like 90s, 30m"),
        ((*RUN, "--memory", "4"), "like 512M or 4G"),
        ((*RUN, "--budget", "nan"), "above 0"),
        ((*RUN, "--total-budget", "2,50"), "'2,50' is not a budget"),
        ((*RUN, "--allow-host", "https://docs.example.test/"), "without a scheme"),
        ((*RUN, "--network", "none", "--allow-host", "a.test"), "--network model"),
        ((*RUN, "--image", "debian"), "--provider podman"),
        ((*RUN, "--from", "nowhere"), "nowhere"),
        (("status", "7"), "There is no run '7'"),
        (("import", "missing.patch"), "missing.patch cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments(numbers, arguments, words):
    assert words in refused(numbers, *arguments)


def test_an_agent_with_no_key(numbers):
    numbers.env["PATH"] = agents_path()
    assert "set ANTHROPIC_API_KEY" in refused(numbers, "run", "a task", "--agent", "claude")
    numbers.env["CLAUDE_CODE_OAUTH_TOKEN"] = "a-subscription-is-used-only-by-name"
    said = refused(numbers, "run", "a task") + refused(numbers, "run", "a task", "--credential", "claude")
    said += numbers.fanlane("agents", status=None) + numbers.fanlane("run", "--help")
    assert "set ANTHROPIC_API_KEY" in said
    assert "subscription" not in said


def test_no_usable_sandbox(numbers):
    broken = numbers.root / "broken"
    broken.mkdir()
    for name in ("bwrap", "podman"):
        (broken / name).write_text("#!/bin/sh\necho 'No permissions to create new namespace' >&2; exit 1\n")
        (broken / name).chmod(0o755)
    numbers.env["PATH"] = f"{broken}:{numbers.env['PATH']}"
    said = refused(numbers, *RUN, "--provider", "auto", status=1)
    assert "No sandbox works" in said and "bubblewrap:" in said and "podman:" in said
    found = numbers.fanlane("doctor", "--provider", "bubblewrap", "--json", status=1)
    assert [(each["name"], each["usable"]) for each in found["providers"]] == [("bubblewrap", False)]


def test_a_broken_config_is_named_with_its_line(numbers):
    numbers.configure("\n[network]\nalow = []\n")
    assert "config.toml:4: network.alow: There is no such key. Did you mean `allow`?" in refused(numbers, *RUN)
    numbers.configure("", provider="dokker")
    assert "config.toml:1: provider:" in refused(numbers, *RUN)
    numbers.configure('[network]\nca_file = "missing.pem"')
    assert "config.toml:3: network.ca_file:" in refused(numbers, *RUN)
    numbers.configure("")
    numbers.write({"fanlane.toml": 'check = "true"\nsetup = \n'})
    assert "fanlane.toml:2:" in refused(numbers, *RUN)


def test_unknown_lanes_hunks_and_files(numbers):
    numbers.run("echo new > f")
    assert "Its lanes are: A." in numbers.fanlane("diff", "last", "Q", status=2)
    assert "fanlane hunks 1" in numbers.fanlane("accept", "last", "--hunk", "00000000", status=2)
    assert "No lane of run 1 changes g" in numbers.fanlane("accept", "last", "--file", "g", status=2)
    assert "not asking" in numbers.fanlane("answer", "last", "A", "yes", status=1)
    assert "--check" in numbers.fanlane("check", "last", status=1)


def test_state_from_a_newer_release_or_a_damaged_one_is_left_alone(numbers):
    numbers.run("true")
    database = numbers.state / "state.db"
    assert numbers.state.stat().st_mode & 0o777 == 0o700
    connection = sqlite3.connect(database)
    connection.execute("PRAGMA user_version = 99")
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    connection.close()
    assert "Upgrade fanlane" in numbers.fanlane("status", status=1)
    database.write_bytes(b"not a database" * 100)
    assert "is damaged" in numbers.fanlane("status", status=1)
    assert database.read_bytes() == b"not a database" * 100


def test_lanes_text_never_reaches_the_terminal_as_controls_or_markup(numbers):
    hostile = r"\033]0;title\007[bold]x[/y]\033[2J"
    task = "task \x1b[31m[red]" + os.fsdecode(b"\xff")
    said = numbers.fanlane("run", task, "--command", f"printf '{hostile}\\n' | tee \"$(printf '{hostile}' | tr / _)\"")
    for view in (("status",), ("hunks", "last"), ("log", "last", "A"), ("compare", "last"), ("accept", "last", "A")):
        said += numbers.fanlane(*view)
    assert "\x1b" not in said and "\x07" not in said
    assert "[bold]x[/y]" in said and "[red]" in said
