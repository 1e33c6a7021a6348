from dataclasses import replace

import keyring
import keyring.backend
import keyring.backends.fail
import pytest

from fanlane.broker.access import lane_environment, make_placeholders, proxy_port
from fanlane.broker.credentials import BUILT_IN, is_available, payer, read_key
from fanlane.model.errors import UsageError
from fanlane.model.network import FromCommand, FromKeyring, NetworkPolicy
from tests.broker.rig import VENDOR

PATH = {"PATH": "/usr/bin:/bin"}


def test_key_from_a_variable_names_its_payer():
    openai = BUILT_IN["openai"]
    environ = {"OPENAI_API_KEY": " ", "CODEX_API_KEY": "second\n"}
    assert (read_key(openai, environ), payer(openai, environ)) == ("second", "openai, from $CODEX_API_KEY")
    assert read_key(openai, environ | {"OPENAI_API_KEY": "first"}) == "first"
    assert (is_available(openai, environ), is_available(openai, {})) == (True, False)
    with pytest.raises(UsageError, match="fanlane login`, or set OPENAI_API_KEY or CODEX_API_KEY"):
        read_key(openai, {})


def test_command_runs_in_the_home_folder(tmp_path):
    (tmp_path / "key").write_text("from-home\n")
    assert read_key(replace(VENDOR, source=FromCommand("cat key")), PATH | {"HOME": str(tmp_path)}) == "from-home"


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        ("echo hidden; echo hidden >&2; exit 3", "status 3"),
        ("true", "is empty"),
        ("echo hidden; echo user", "several lines"),
        ("printf 'hidden\\377'", "cannot be sent"),
    ],
)
def test_bad_command_is_explained_without_what_it_printed(command, fault):
    with pytest.raises(UsageError, match=fault) as refusal:
        read_key(replace(VENDOR, source=FromCommand(command)), PATH)
    assert "hidden" not in str(refusal.value)


def test_command_that_hangs_is_ended(monkeypatch):
    monkeypatch.setattr("fanlane.broker.credentials.COMMAND_SECONDS", 0.05)
    with pytest.raises(UsageError, match="took over"):
        read_key(replace(VENDOR, source=FromCommand("sleep 1000 | cat")), PATH)


def test_key_from_the_keyring(monkeypatch):
    class Stored(keyring.backends.fail.Keyring):
        def get_password(self, service, user):
            return {("vendor", "me"): "stored"}.get((service, user))

    monkeypatch.setattr("keyring.core._keyring_backend", Stored())
    assert read_key(replace(VENDOR, source=FromKeyring("vendor", "me")), {}) == "stored"
    with pytest.raises(UsageError, match="keyring set vendor you"):
        read_key(replace(VENDOR, source=FromKeyring("vendor", "you")), {})
    monkeypatch.setattr("keyring.core._keyring_backend", keyring.backends.fail.Keyring())
    with pytest.raises(UsageError, match="Unlock it"):
        read_key(replace(VENDOR, source=FromKeyring("vendor", "me")), {})


def test_placeholders_look_like_their_keys_and_are_new_each_time():
    policy = NetworkPolicy(credentials=tuple(BUILT_IN.values()))
    placeholders = make_placeholders(policy)
    env = lane_environment(policy, placeholders)
    assert env["ANTHROPIC_API_KEY"].startswith("sk-ant-api03-fanlane-placeholder")
    assert env["CLAUDE_CODE_OAUTH_TOKEN"].startswith("sk-ant-oat01-fanlane-placeholder")
    assert set(placeholders.values()).isdisjoint(make_placeholders(policy).values())


def test_proxy_makes_way_for_a_granted_port():
    usual = proxy_port(NetworkPolicy())
    assert lane_environment(NetworkPolicy(ports=(usual,)), {})["HTTPS_PROXY"] == f"http://127.0.0.1:{usual + 1}"
