"""What goes around the proxy: a test's own server, and its mocks."""

import sys

import pytest

from fanlane.model.network import HostDenied
from tests.broker.rig import Server

CONNECTS_TO = f"""{sys.executable} -c '
import contextlib, os, unittest.mock, urllib.request
with unittest.mock.patch("socket.create_connection", side_effect=OSError) as seen, contextlib.suppress(OSError):
    urllib.request.urlopen(os.environ["URL"])
print(seen.call_args[0][0][0])'"""


async def connects_to(lane, host):
    return (await lane.sh(CONNECTS_TO, URL=f"https://{host}/"))[1].strip()


async def test_local_and_made_up_names_are_not_sent_to_the_proxy(lane):
    for host in ("0.0.0.0", "127.0.0.2", "sandbox", "app.localhost", "shop.example"):
        assert await connects_to(lane, host) == host
    assert await connects_to(lane, "denied.test") == "127.0.0.1"


async def test_a_server_anywhere_on_the_loopback_answers(rig, lane):
    port = await Server().start(rig.stack, address="127.1.2.3")
    assert await lane.sh(f"curl -s http://127.1.2.3:{port}/") == (0, "hello")
    assert lane.log == []


@pytest.mark.parametrize("allowed", ["shop.test", "api.shop.test:8443", "*.test", "myshop.test"])
async def test_a_mocked_host_is_exempt_unless_that_would_cut_off_an_allowed_one(rig, allowed):
    await rig.start()
    assert await connects_to(await rig.lane("A", exempt={"mocked": ["shop.test"]}), "shop.test") == "shop.test"
    lane = await rig.lane("B", exempt={"mocked": ["shop.test"]}, hosts=(allowed,))
    assert await connects_to(lane, "shop.test") == "127.0.0.1"


async def test_a_check_with_no_allowed_host_can_mock_any_and_its_tools_denials_are_still_told(rig, tools):
    await rig.start()
    check = await rig.lane(exempt={"is_check": True}, hosts=(), credentials=())
    assert await connects_to(check, "shop.test") == "shop.test"
    await check.sh(
        "curl -s https://curl.test/; python -m pip download -q --disable-pip-version-check --retries 0 x -i https://pip.test/;"
        "npm view x --fetch-retries 0 --no-update-notifier --registry https://npm.test/",
        PATH=f"{tools}/python/bin:{tools}/node/bin:/usr/bin:/bin",
    )
    await rig.broker.close_lane("A")
    assert [event.host for event in rig.told(HostDenied)] == ["curl.test", "pip.test", "npm.test"]


async def test_a_check_reaches_its_allowed_host(rig):
    await rig.start()
    check = await rig.lane(exempt={"is_check": True}, credentials=())
    script = "import urllib.request as u; print(u.urlopen('https://other.test/').read().decode())"
    assert await check.sh(f'{sys.executable} -c "{script}"') == (0, "hello\n")
