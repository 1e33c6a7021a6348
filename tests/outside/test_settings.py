"""Versions, instructions and variables come in, and what is kept beside them does not."""

import tomllib

import pytest

from fanlane.workspace.outside.variables import shared_variables

KEY = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"
MISE = """
[tools]
node = "22"
python = [{ version = "3.12", postinstall = "login private" }, "3.11"]
[env]
DATABASE = "private"
"""


def test_only_the_versions_of_a_version_managers_settings_come_in(user, at_home, in_lane, card):
    user.commit({"f": ""})
    at_home({".config/mise/config.toml": MISE, ".tool-versions": "ruby 3.3.0 # private\n"})
    user.env |= {"ASDF_RUBY_VERSION": "3.4.0", "MISE_GITHUB_TOKEN": "private"}
    seen = in_lane("cat ~/.tool-versions; env | grep -e ^ASDF -e ^MISE; cat ~/.config/mise/config.toml").split("\n", 2)
    assert seen[:2] == ["ruby 3.3.0", "ASDF_RUBY_VERSION=3.4.0"]
    assert tomllib.loads(seen[2]) == {"tools": {"node": "22", "python": ["3.12", "3.11"]}}
    assert "~/.tool-versions" in card()


def test_instructions_above_the_project_come_in_unless_they_hold_a_key_or_lead_elsewhere(user, at_home, in_lane, card):
    user.project = user.home / "work/api"
    user.commit({"f": ""})
    at_home({"AGENTS.md": "home\n", "work/AGENTS.md": "work\n", "work/GEMINI.md": KEY, "work/diary.md": "private\n"})
    user.sh("ln -s AGENTS.md ../CLAUDE.md; ln -s diary.md ../CLAUDE.local.md")
    assert in_lane("cat ~/*.md ../*.md") == "home\nwork\nwork\n"
    assert "~/work/CLAUDE.md" in card()


def test_named_variables_reach_a_lane_and_its_card(user, in_lane, card):
    user.commit({"f": ""})
    user.env |= {"GOFLAGS": "-tags=extra", "DATABASE_URL": "private"}
    assert in_lane("echo $GOFLAGS $DATABASE_URL") == "-tags=extra\n"
    assert "variables GOFLAGS" in card()


@pytest.mark.parametrize(
    ("name", "harmless", "refused"),
    [
        ("MAVEN_OPTS", "-Xmx2g", "-Xmx2g -Dhttps.proxyPassword=swordfish"),
        ("GRADLE_OPTS", "-Drepo=https://repo.example.test", "-Drepo=https://me:pw@repo.example.test"),
        ("GOFLAGS", "-ldflags=-X=main.id=1", f"-ldflags=-X=main.id={KEY}"),
        ("NODE_OPTIONS", "--import tsx", '--require "/home/me/.editor/debugger.js"'),
    ],
)
def test_a_variable_stays_out_if_its_value_cannot_come_in(tmp_path, name, harmless, refused):
    assert shared_variables({"HOME": str(tmp_path), name: harmless}) == {name: harmless}
    assert shared_variables({"HOME": str(tmp_path), name: refused}) == {}


def test_what_go_env_wrote_counts_as_a_variable(user, at_home):
    at_home({".config/go/env": "GOFLAGS=-mod=mod\nCGO_ENABLED=0\nGOPROXY=https://proxy.example.test\n"})
    assert shared_variables(user.env | {"CGO_ENABLED": "1"}) == {"GOFLAGS": "-mod=mod", "CGO_ENABLED": "1"}
