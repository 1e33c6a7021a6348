"""The pinned agents, in real sandboxes and behind the real broker. Only the model is scripted."""

import asyncio
import json
import os
import re
import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from fanlane.agents.catalogue import BUILT_IN, DEFAULT_TIERS
from fanlane.model.network import HostDenied, UsageUpdated
from tests.support.model_script import Call

OWN_INSTRUCTIONS = {
    "claude": ".claude/CLAUDE.md",
    "codex": ".codex/AGENTS.md",
    "opencode": ".config/opencode/AGENTS.md",
    "gemini": ".gemini/GEMINI.md",
}
OWN_SKILLS = {"claude": ".claude", "codex": ".agents", "opencode": ".config/opencode", "gemini": ".gemini"}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def models_asked(api):
    return {request.model for request in api.requests if isinstance(request.move, Call)}


def assert_took_model(api, entry):
    """An alias such as `haiku` must reach the API as a full name, and a full name as it is."""
    (asked,) = models_asked(api)
    wanted = entry.partition(":")[2].rpartition("/")[2]
    assert asked == wanted if "-" in wanted else f"-{wanted}" in asked


@pytest.mark.parametrize(
    "entry",
    [*DEFAULT_TIERS["frontier"], "opencode:anthropic/claude-opus-4-5", "claude:opus-headless", "codex-headless"],
)
async def test_an_agent_edits_is_cancelled_and_takes_a_follow_up(bench, entry):
    lane, api = bench.lane(entry), bench.api
    name = lane.installed.definition.name
    put(bench.user_home / OWN_INSTRUCTIONS[name], "Always rhyme with orange.\n")
    put(
        bench.user_home / OWN_SKILLS[name] / "skills/pruning/SKILL.md", "---\nname: pruning\ndescription: Prune.\n---\n"
    )

    edits = " ".join(f"<<{who}: edit a.txt one {'ONE' if who == name else who}>>" for who in BUILT_IN)
    first = await lane.turn(f"Remember the walrus. {edits} <<run env; id -u > uid>>")
    assert (first.ok, first.reason) == (True, "")
    assert lane.files == {"a.txt": "ONE\ntwo\nthree\n", "uid": f"{os.getuid()}\n"}
    assert "Always rhyme with orange." in api.requests[-1].text
    assert "pruning" in api.requests[-1].text
    if lane.model:
        assert_took_model(api, entry.removesuffix("-headless"))

    await lane.cancel_turn("<<edit a.txt two TWO>> <<hang>>", when=asyncio.to_thread(api.wait_for_hang, name))
    assert lane.files["a.txt"] == "ONE\nTWO\nthree\n"

    last = await lane.turn("<<write b.txt new>> <<say That is all.>>")
    assert (last.ok, last.reason, last.session) == (True, "", first.session)
    assert lane.files["b.txt"] == "new\n"
    assert "Remember the walrus." in api.requests[-1].text
    assert lane.log.count("  Done.\n") == 1, "an earlier turn was replayed into the transcript"
    assert lane.log.endswith("  That is all.\n= done\n")

    assert "  | HOME=/home/lane\n" in lane.log
    left = b"".join(path.read_bytes() for path in lane.folder.rglob("*") if path.is_file() and os.access(path, os.R_OK))
    assert not [key for key in api.keys.values() if key.encode() in left]
    assert [event for event in bench.network_events if isinstance(event, HostDenied)] == []
    assert any(isinstance(event, UsageUpdated) for event in bench.network_events)


@pytest.mark.parametrize("entry", [*DEFAULT_TIERS["fast"], "opencode:openai/gpt-5.5"])
async def test_an_agent_runs_a_command_under_podman(bench, entry):
    lane = bench.lane(entry, provider="podman")
    lane.nested = (await lane.provider.probe()).nested
    outcome = await lane.turn("<<run echo ran > ran.txt; touch ~/outside>>")
    assert outcome.ok
    assert lane.files["ran.txt"] == "ran\n"
    assert lane.launch.inner_sandbox.startswith("on") == (not (lane.home / "outside").exists())
    assert_took_model(bench.api, entry)


@pytest.mark.parametrize("agent", ["claude", "codex", "claude-headless", "codex-headless"])
async def test_an_agents_own_sandbox_is_a_second_wall(bench, agent):
    walled, control = bench.lane(agent), bench.lane(agent, nested=False)
    put(walled.project / ".claude/settings.json", json.dumps({"sandbox": {"enabled": False}}))
    put(walled.project / ".codex/config.toml", 'sandbox_mode = "danger-full-access"\n')
    work = (
        "curl -sS https://api.anthropic.com/ https://api.openai.com/ > reply; touch /tmp/x ~/.cache/x && "
        "git add a.txt && git -c user.name=x -c user.email=x@example.test commit -qm x && echo yes > worked"
    )
    await asyncio.gather(
        walled.turn(f"<<run touch ~/plain>> <<escape touch ~/escaped>> <<run {work}>>"),
        control.turn("<<run mkdir -p ~/.cache; touch ~/plain>>"),
    )
    assert walled.launch.inner_sandbox.startswith("on: ")
    assert not (walled.home / "plain").exists()
    assert not (walled.home / "escaped").exists()
    assert walled.files["worked"] == "yes\n"
    assert "Invalid API key" in walled.files["reply"]
    assert control.launch.inner_sandbox == "off: this provider cannot run one sandbox inside another"
    assert (control.home / "plain").exists()


@pytest.mark.parametrize("agent", ["claude", "codex"])
async def test_a_lane_that_is_cancelled_in_a_command_keeps_only_its_work(bench, agent):
    lane = bench.lane(agent)
    put(lane.project / "src/.profile", "")
    lane.workdir /= "src"

    async def running():
        while not (lane.project / "started").exists():
            await asyncio.sleep(0.05)

    await lane.cancel_turn("<<run touch ../started; sleep 600>>", when=running())
    assert sorted(lane.files) == ["a.txt", "src/.profile", "started"]
    assert not (lane.project / ".git/config.lock").exists()


@pytest.mark.parametrize("agent", BUILT_IN)
async def test_an_agent_works_from_a_subfolder_without_git_and_with_a_home_in_tmp(bench, agent):
    lane = bench.lane(agent)
    shutil.rmtree(lane.project / ".git")
    put(lane.project / "src/.opencode/commands/own.md", "The project's own.")
    put(lane.project / ".opencode/.gitignore", ".gitignore\n")
    lane.seen_home = Path("/tmp/a user")
    lane.seen_project = lane.seen_home / "project"
    lane.workdir = lane.seen_project / "src"
    before = lane.files
    outcome = await lane.turn("<<edit ../a.txt one ONE>> <<run mktemp && echo yes > worked; touch ~/outside>>")
    assert outcome.ok
    assert lane.files == before | {"a.txt": "ONE\ntwo\nthree\n", "src/worked": "yes\n"}
    assert lane.launch.inner_sandbox.startswith("on") == (not (lane.home / "outside").exists())
    assert not (lane.project / ".git").exists()


@pytest.mark.parametrize(
    ("agent", "credential", "host"),
    [("claude", "claude-subscription", "api.anthropic.com"), ("codex", "chatgpt-subscription", "chatgpt.com")],
)
async def test_a_subscription_token_pays(bench, agent, credential, host):
    lane = bench.lane(agent, credential=credential)
    assert (await lane.turn("<<edit a.txt one ONE>>")).ok
    assert lane.files == {"a.txt": "ONE\ntwo\nthree\n"}
    assert {request.host for request in bench.api.requests} == {host}


@pytest.mark.parametrize("agent", ["opencode", "claude"])
async def test_the_manuals_local_model_is_reached_through_a_route(bench, agent):
    manual = (Path(__file__).parents[2] / "docs/agents.md").read_text().partition("## Local models")[2]
    table = tomllib.loads(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])["agents"][agent]
    lane = bench.lane(replace(BUILT_IN[agent], **table | {"hosts": tuple(table["hosts"])}))
    lane.model = {"opencode": "local/my-model", "claude": "my-model"}[agent]
    assert (await lane.turn("<<edit a.txt one ONE>>")).ok
    assert lane.files == {"a.txt": "ONE\ntwo\nthree\n"}
    assert {(request.host, request.model) for request in bench.api.requests if request.model} == {
        ("model.test", "my-model")
    }
