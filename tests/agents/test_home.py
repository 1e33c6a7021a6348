"""What comes from the user's home into a lane's, and what a lane's home cannot do to the host."""

import json
import os
import tomllib
from pathlib import Path

import pytest

from fanlane.agents.catalogue import BUILT_IN
from fanlane.agents.home import parse_settings
from fanlane.agents.prepare import prepare
from fanlane.model.agent import Installed
from fanlane.model.errors import FanlaneError
from fanlane.model.keys import NO_KEYS
from tests.support.keys import KEY, KEYS

SECRET = "made-up-secret-0123456789"
CONFIGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/config.toml",
    "opencode": ".config/opencode/opencode.json",
    "gemini": ".gemini/settings.json",
}


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def user(tmp_path):
    return tmp_path / "user"


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def set_up(user, home):
    def set_up(name, views=(), keys=NO_KEYS, **environ):
        definition = BUILT_IN[name]
        prepare(
            Installed(definition, "acp", definition.argv),
            model=None,
            credential=definition.credentials[0],
            home=home,
            lane_home=Path("/home/lane"),
            user_home=user,
            environ=environ,
            project=Path("/project"),
            nested=True,
            views=views,
            keys=keys,
        )
        return contents(home)

    return set_up


def test_a_file_with_a_guarded_key_stays_out_though_no_variable_has_it(user, set_up):
    fill(user, {".claude/CLAUDE.md": f"Log in with {KEY}."})
    assert ".claude/CLAUDE.md" not in set_up("claude", keys=KEYS)
    assert ".claude/CLAUDE.md" in set_up("claude")


def test_settings_come_in_and_logins_do_not(user, set_up):
    server = {"s": {"command": "serve", "env": {"X": SECRET}}}
    fill(
        user,
        {
            ".claude/settings.json": {
                "model": "sonnet",
                "apiKeyHelper": f"echo {SECRET}",
                "env": {"MAX_THINKING_TOKENS": "9000", "INNOCENT": SECRET, "CLAUDE_CODE_USE_BEDROCK": "1"},
                "permissions": {"deny": ["Bash(rm:*)"], "allow": [f"Bash(curl -u {SECRET})"]},
            },
            ".claude/.credentials.json": SECRET,
            ".claude.json": SECRET,
            ".codex/config.toml": f'model_verbosity = "high"\n[mcp_servers.s]\nbearer_token = "{SECRET}"\n',
            ".codex/auth.json": SECRET,
            ".config/opencode/opencode.jsonc": '{"default_agent": "a//b", /* mine */ "provider": "' + SECRET + '",}',
            ".local/share/opencode/auth.json": SECRET,
            ".gemini/settings.json": {"context": {"fileName": "RULES.md"}, "mcpServers": server},
            ".gemini/oauth_creds.json": SECRET,
            ".gemini/.env": SECRET,
        },
    )
    for name in BUILT_IN:
        lane = set_up(name)
    assert SECRET not in str(lane)
    assert json.loads(lane[CONFIGS["claude"]]) == {
        "model": "sonnet",
        "env": {"MAX_THINKING_TOKENS": "9000"},
        "permissions": {"deny": ["Bash(rm:*)"]},
    }
    assert tomllib.loads(lane[CONFIGS["codex"]])["model_verbosity"] == "high"
    assert json.loads(lane[CONFIGS["opencode"]])["default_agent"] == "a//b"
    assert json.loads(lane[CONFIGS["gemini"]])["context"]["fileName"] == "RULES.md"


def test_a_skill_comes_in_without_its_secrets(user, home, set_up):
    skill = user / ".claude/skills/deploy"
    fill(user, {".claude/.credentials.json": "a login"})
    fill(skill, {"SKILL.md": "Deploy.", "run.sh": "true", ".env": "A=b", "token.json": "{}", ".git/config": ""})
    fill(skill, {"pasted.md": f"Use {SECRET}", "shaped.md": "Use sk-" + "a" * 40})
    (skill / "run.sh").chmod(0o755)
    (skill / "notes.md").symlink_to(user / ".claude/.credentials.json")
    os.mkfifo(skill / "pipe")
    lane = set_up("claude", VENDOR_TOKEN=SECRET)
    assert sorted(lane) == [CONFIGS["claude"], ".claude/skills/deploy/SKILL.md", ".claude/skills/deploy/run.sh"]
    assert os.access(home / ".claude/skills/deploy/run.sh", os.X_OK)


def test_the_users_links_are_followed_but_not_upwards(user, set_up):
    fill(user, {"dotfiles/rules.md": "Be brief.", "dotfiles/skill/SKILL.md": "Prune.", "elsewhere/skills/.keep": ""})
    fill(user, {"diary.md": "Private."})
    (user / "elsewhere/CLAUDE.md").symlink_to(user / "dotfiles/rules.md")
    (user / "elsewhere/skills/prune").symlink_to(user / "dotfiles/skill")
    (user / "dotfiles/skill/again").symlink_to(user / "dotfiles/skill")
    (user / "dotfiles/skill/home").symlink_to(user)
    lane = set_up("claude", CLAUDE_CONFIG_DIR=str(user / "elsewhere"))
    assert lane[".claude/CLAUDE.md"] == "Be brief."
    assert [name for name in lane if "prune" in name] == [".claude/skills/prune/SKILL.md"]


@pytest.mark.parametrize("name", BUILT_IN)
def test_no_link_that_a_lane_left_is_followed(tmp_path, user, home, set_up, name):
    fill(user, {f"{Path(CONFIGS[name]).parent}/skills/s/SKILL.md": "Prune."})
    fill(tmp_path / "host", {"file": "the user's"})
    made = set_up(name)
    for place in sorted(path.relative_to(home) for path in home.rglob("*")):
        target = tmp_path / "host" if (home / place).is_dir() else tmp_path / "host/file"
        (home / place).rename(tmp_path / f"moved-{len(os.listdir(tmp_path))}")
        (home / place).symlink_to(target)
        after = set_up(name)
        assert contents(tmp_path / "host") == {"file": "the user's"}, place
        assert os.listdir(tmp_path / "host") == ["file"], place
        assert after[CONFIGS[name]] == made[CONFIGS[name]]


def test_a_later_turn_keeps_the_lanes_notes_but_not_its_settings(user, home, set_up):
    fill(user, {".codex/AGENTS.md": "Be brief."})
    first = set_up("codex")
    fill(
        home, {".codex/AGENTS.md": "Be brief. Remember x.", ".codex/config.toml": 'sandbox_mode = "danger-full-access"'}
    )
    assert set_up("codex") == first | {".codex/AGENTS.md": "Be brief. Remember x."}


def test_a_home_that_the_lane_spoiled_is_named(home, set_up):
    (home / ".claude/settings.json").mkdir(parents=True)
    with pytest.raises(FanlaneError, match=r"Could not set up .*\.claude: .*start a new run"):
        set_up("claude")


@pytest.mark.parametrize(("name", "text"), [("claude", "{"), ("gemini", "[]"), ("codex", "model =")])
def test_broken_settings_are_named(user, set_up, name, text):
    fill(user, {CONFIGS[name]: text})
    with pytest.raises(FanlaneError, match=f"Your settings in {user / CONFIGS[name]} cannot be read"):
        set_up(name)


def test_an_agents_own_sandbox_leaves_the_projects_environment_open(set_up):
    assert "/envs/shop" not in set_up("codex")[CONFIGS["codex"]]
    assert '"/envs/shop" = "write"' in set_up("codex", views=(Path("/envs/shop"),))[CONFIGS["codex"]]


def test_a_mistake_in_settings_is_named_by_its_line_and_shows_no_value():
    start = '{\n  // mine\n  "apiKey": "' + SECRET + '",\n'
    assert parse_settings((start + '  "a": 1,\n}').encode(), "opencode.jsonc") == {"apiKey": SECRET, "a": 1}
    with pytest.raises(FanlaneError, match="not valid JSON near line 4") as caught:
        parse_settings((start + '  "a": oops,\n}').encode(), "opencode.jsonc")
    assert SECRET not in str(caught.value)
