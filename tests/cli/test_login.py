"""`fanlane login`, with no keyring and with GNOME's."""

import os
import pty
import subprocess

import pytest

from tests.support.agents import agents_path
from tests.support.keys import holding
from tests.support.model_api import ModelApi
from tests.support.user import eventually, write_settings

ASK = 'curl -s -o /dev/null -w %{http_code} -H "x-api-key: $ANTHROPIC_API_KEY" -A fanlane '
ASK += "https://api.anthropic.com/v1/models >status"


@pytest.fixture
def vendor(user):
    with ModelApi(user.root / "api") as api:
        user.configure(api.config)
        user.env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={user.root}/no-bus"
        api.key = api.keys["ANTHROPIC_API_KEY"]
        yield api


@pytest.fixture
def keyring(user, vendor, short_path):
    user.env |= {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={short_path}", "XDG_RUNTIME_DIR": str(short_path.parent)}
    bus = ["dbus-daemon", "--session", "--nofork", "--print-address", f"--address=unix:path={short_path}"]
    daemon = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]
    ask = "dbus-send --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames"
    with subprocess.Popen(bus, env=user.env, stdout=subprocess.PIPE) as session:
        session.stdout.readline()
        with subprocess.Popen(daemon, env=user.env, stdin=subprocess.PIPE) as secrets:
            try:
                secrets.stdin.write(b"made-up password")
                secrets.stdin.close()
                eventually(lambda: "org.freedesktop.secrets" in user.sh(ask))
                yield
            finally:
                secrets.terminate()
                session.terminate()


def piped(user, key, *arguments, status=0):
    done = subprocess.run(
        [user.program, "login", *arguments], input=key, cwd=user.project, env=user.env, capture_output=True
    )
    said = os.fsdecode(done.stdout + done.stderr)
    assert done.returncode == status and "made-up" not in said, said
    return said


def talking(user, arguments, *exchanges):
    """At a terminal, gives each answer once its question shows. Returns all that was shown."""
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen([user.program, *arguments], cwd=user.project, env=user.env, **streams):
        os.close(theirs)
        shown, seen, waiting = b"", 0, list(exchanges)
        try:
            while True:
                shown += os.read(ours, 65536)
                if waiting and waiting[0][0].encode() in shown[seen:]:
                    seen = len(shown)
                    os.write(ours, waiting.pop(0)[1].encode())
        except OSError:
            os.close(ours)
    assert not waiting, shown.decode()
    return shown.decode()


def test_a_key_in_the_keyring_pays_stays_out_of_lanes_and_can_be_forgotten(user, vendor, keyring):
    assert "kept in the system keyring" in piped(user, f"{vendor.key}\r\n".encode("utf-16"))
    assert not holding(user.home, vendor.key)
    user.commit({"f": "text\n", "notes.txt": vendor.key})
    (lane,) = user.run(ASK, options=("--credential", "anthropic"))["lanes"]
    assert lane["payers"] == ["anthropic, from fanlane login (the system keyring)"]
    assert user.hunk("200")["path"] == "status"
    user.run("cat * >all")
    assert not holding(user.state, vendor.key)

    bus = user.env["DBUS_SESSION_BUS_ADDRESS"]
    user.env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={user.root}/no-bus"
    assert "did not give the stored key for 'anthropic'" in " ".join(user.run(":")["notes"])
    user.env["DBUS_SESSION_BUS_ADDRESS"] = bus

    ask = f"{os.path.dirname(user.program)}/keyring get fanlane 'anthropic at https://api.anthropic.com' || true"
    assert user.sh(ask).strip() == vendor.key
    user.fanlane("login", "claude", "--forget")
    assert not user.sh(ask).strip()
    assert "fanlane login anthropic" in user.fanlane(
        "run", "x", "--command", ":", "--credential", "anthropic", status=2
    )


def test_with_no_keyring_a_file_is_offered_and_its_key_goes_to_no_other_host(user, vendor):
    assert "add --file" in piped(user, vendor.key.encode(), "claude", status=1)
    assert not holding(user.home, vendor.key)
    shown = talking(user, ["login"], ("Which?", "\n"), ("keys): ", f"{vendor.key}\n\n"), ("only you can read?", "\n"))
    assert "no system keyring" in shown and "took the key. It is kept" in shown and vendor.key not in shown
    (name,) = holding(user.home, vendor.key)
    file = user.home / name
    assert (file.stat().st_mode & 0o777, file.is_relative_to(user.state)) == (0o600, False)

    user.commit({"f": "text\n"})
    user.env["PATH"] += f":{file.parent}:{file.parent.parent}"
    user.run(f"{ASK}; ! cat '{file}'", options=("--credential", "anthropic"))
    assert user.hunk("200") and not holding(user.state, vendor.key)

    user.env["ANTHROPIC_BASE_URL"] = "https://gateway.test"
    refusal = user.fanlane("run", "x", "--command", ASK, "--credential", "anthropic", status=2)
    assert "Run `fanlane login`" in refusal and "entered for https://api.anthropic.com" in refusal
    assert "unused: its calls now go elsewhere" in user.fanlane("login", "--show")
    assert {request.host for request in vendor.requests} == {"api.anthropic.com"}

    user.configure('mounts = ["~/.local/share"]')
    assert "holds the file with your key" in user.fanlane("run", "x", "--command", ":", status=2)


def test_a_key_on_the_command_line_is_not_repeated(user, vendor):
    assert "only when fanlane asks" in piped(user, b"", vendor.key, status=2)
    assert "shell's history" in piped(user, b"", "anthropic", vendor.key, status=2)


def test_a_key_for_one_of_opencodes_providers_is_tried_there_and_pays(user, vendor):
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "https://gateway.test/v1"}}
    provider["options"]["apiKey"] = "{env:WORK_KEY}"
    write_settings(user.home, {".config/opencode/opencode.json": {"provider": {"work": provider}}})
    user.env["PATH"] = agents_path()
    assert "gateway.test took the key" in piped(user, vendor.gateway_key.encode(), "work", "--file")
    assert "paid by opencode/work, from fanlane login" in user.fanlane("agents")
