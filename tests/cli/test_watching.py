"""Watching a browser lane, and its controls, with a real desktop."""

import json
import struct
import time
import urllib.request
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.editors.neovim.neovim import VERSIONS, Neovim
from tests.support.browser import give_browser
from tests.support.user import eventually
from tests.support.watched_lane import GREEN, start_watched_lane

pytestmark = pytest.mark.timeout(600)


class Viewer:
    """Sends its keys whether or not it may, which the page does not."""

    def __init__(self, socket):
        self._socket, self._unread = socket, b""
        assert json.loads(socket.recv()) == {}
        for size, answer in ((12, b"RFB 003.008\n"), (2, b"\1"), (4, b"\1")):
            self._read(size)
            socket.send(answer)
        self._read(int.from_bytes(self._read(24)[20:]))

    def _read(self, size):
        while len(self._unread) < size:
            self._unread += self._socket.recv()
        found, self._unread = self._unread[:size], self._unread[size:]
        return found

    def colour(self):
        self._socket.send(struct.pack(">BBHHHH", 3, 0, 100, 600, 1, 1))
        for _ in range(int.from_bytes(self._read(4)[2:])):
            _, _, width, height, _ = struct.unpack(">HHHHi", self._read(12))
            blue, green, red, _ = self._read(4 * width * height)[:4]
        return [red, green, blue]

    def type(self, letter):
        """Returns once the host has decided on it."""
        click = b"".join(struct.pack(">BBHH", 5, buttons, 640, 400) for buttons in (1, 0))
        self._socket.send(click + b"".join(struct.pack(">BBxxI", 4, down, ord(letter)) for down in (1, 0)))
        self.colour()


@contextmanager
def socket_to(url):
    with connect(url.replace("http", "ws", 1), proxy=None) as socket:
        yield socket


def is_stopped(user, word):
    runner = psutil.Process(user.status()["runner_pid"])
    (process, *_) = (each for each in runner.children(recursive=True) if word in command_line(each))
    return process.status() == psutil.STATUS_STOPPED


def command_line(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def record_browser(user):
    """Returns the file that gets what the user's browser is started with."""
    program, opened = user.root / "bin/xdg-open", user.root / "opened"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\necho "$1" > {opened}.new && mv {opened}.new {opened}\n')
    program.chmod(0o755)
    user.env |= {"PATH": f"{program.parent}:{user.env['PATH']}", "BROWSER": str(program)}
    return opened


def leads_to(opened):
    eventually(opened.exists, "the browser starts")
    ticket = opened.read_text().strip()
    opened.unlink()
    with urllib.request.urlopen(ticket) as page:
        assert page.url != ticket
        return page.url


def test_input_reaches_the_lane_only_after_taking_over(numbers):
    user, opened = numbers, record_browser(numbers)
    keys = start_watched_lane(user)
    url = user.fanlane("watch", "last", "A").split()[0]
    token = urlsplit(url).path.strip("/")
    assert leads_to(opened) == url
    with pytest.raises(InvalidStatus), socket_to(url.replace(token, "x") + "screen"):
        pass

    with socket_to(url + "screen") as screen, socket_to(url + "controls") as controls:
        viewer = Viewer(screen)
        eventually(lambda: viewer.colour() == GREEN, "the picture")
        viewer.type("w")
        assert not is_stopped(user, "waiter")

        user.fanlane("pause", "last", "A")
        (paused,) = user.status()["lanes"]
        assert (paused["control"], paused["headline"].split()[0]) == ("paused", "paused")
        assert is_stopped(user, "waiter")
        viewer.type("p")

        editor = Neovim(VERSIONS[-1], user)
        try:
            editor.command("Fanlane take-over A")
            editor.sees(token)
        finally:
            editor.quit()
        assert leads_to(opened) == url
        viewer.type("t")
        assert eventually(keys.read_text, "the key") == "t"
        assert user.status()["lanes"][0]["seconds"] == paused["seconds"]

        controls.send("agent")
        user.wait_for(lambda lanes: lanes[0]["control"] == "agent")
        assert not is_stopped(user, "waiter")
        viewer.type("h")
        user.fanlane("take-over", "last", "A", "--no-open")
        viewer.type("u")
        eventually(lambda: "u" in keys.read_text(), "the key")
        assert keys.read_text() == "tu"

        holders = [each for each in user.state.rglob("*") if each.is_file() and token.encode() in each.read_bytes()]
        assert [(each.name, each.stat().st_mode & 0o777) for each in holders] == [("page-A", 0o600)]
        assert token not in json.dumps(user.status())

        (lane,) = user.fanlane("cancel", "last", "--json")["lanes"]
        assert (lane["state"], lane["control"]) == ("cancelled", None)
        while json.loads(controls.recv()) is not None:  # The page is told of the end.
            pass
    assert "has ended, and its browser with it" in user.fanlane("watch", "last", "A", status=1)
    user.run("true")
    assert "without --browser" in user.fanlane("pause", "last", "A", status=1)


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_real_agent_waits_past_its_time_limit_and_hears_of_the_take_over(numbers, api, agent):
    user, limit = numbers, 60
    give_browser(user)
    task = "Wait. <<run touch begun; until [ -e go ]; do sleep 0.1; done; touch went>> <<say Finished.>>"
    user.fanlane("run", task, "--agent", agent, "--browser", "--time-limit", f"{limit}s", "--detach")
    begun = eventually(lambda: next(user.state.glob("runs/1/lanes/A/workspace/**/begun"), None), "the command", 300)
    user.fanlane("take-over", "last", "A", "--no-open")
    calls = len(api.requests)
    begun.with_name("go").touch()
    time.sleep(limit + 25)  # And past the watchdog's grace.
    assert len(api.requests) == calls and not begun.with_name("went").exists()

    user.fanlane("hand-back", "last", "A")
    (lane,) = user.status("--wait")["lanes"]
    assert (lane["state"], lane["summary"]) == ("done", "Finished.")
    assert any("The user took over the browser" in each.text for each in api.requests[calls:])
