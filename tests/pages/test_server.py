import asyncio
import logging
import socket
from urllib.parse import urlsplit

import aiohttp
import psutil
import pytest
from starlette.routing import Mount

from fanlane.broker import sockets
from fanlane.model.errors import FanlaneError
from fanlane.pages.server import serve
from fanlane.pages.stream import Status, stream
from fanlane.pages.tickets import once


@pytest.fixture
async def url(tmp_path):
    async def connect():
        raise FanlaneError("The app did not start.")

    async with serve([Mount("/", stream(tmp_path, connect, lambda: Status("Lane A")))]) as url:
        yield url


@pytest.fixture
async def client():
    async with aiohttp.ClientSession() as client:
        yield client


async def test_only_the_page_itself_with_its_token_gets_the_stream(url, client, caplog):
    caplog.set_level(logging.DEBUG)
    parts = urlsplit(url)
    root, token = f"http://{parts.netloc}", parts.path.strip("/")
    refused = [
        (f"{root}/", {}),
        (f"{root}/{token[:-1]}/", {}),
        (f"{root}/é/", {}),
        (url, {"Host": f"rebound.test:{parts.port}"}),
        (url, {"Origin": "http://other.test"}),
        (url, {"Origin": "http://127.0.0.1:1"}),
        (url, {"Origin": "null"}),
    ]
    for address, headers in refused:
        assert (await client.get(address, headers=headers)).status == 403
        for path in ("screen", "controls"):
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await client.ws_connect(address + path, headers=headers)

    page = await client.get(url.rstrip("/"))
    assert "Take over" in await page.text()
    assert page.headers["Referrer-Policy"] == "no-referrer"
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    async with client.ws_connect(url + "screen", origin=root) as screen:
        assert await screen.receive_json() == {"error": "The app did not start."}
    listening = (each.laddr for each in psutil.Process().net_connections() if each.status == "LISTEN")
    assert [each.ip for each in listening if each.port == parts.port] == ["127.0.0.1"]
    assert token not in caplog.text


async def test_an_editors_proxy_is_admitted_once_the_editor_has_named_it(url, client):
    proxied = {"Host": "code.test", "Origin": "https://code.test"}
    assert (await client.post(url + "alias", data="https://code.test", headers=proxied)).status == 403
    assert (await client.get(url, headers=proxied)).status == 403
    await client.post(url + "alias", data="https://code.test")
    assert (await client.get(url, headers=proxied)).status == 200


async def test_the_address_for_a_command_line_works_once_and_not_for_long(url, client, monkeypatch):
    ticket = once(url + "static/page.css")
    assert urlsplit(url).path.strip("/") not in ticket
    assert (await client.get(ticket.replace("once.", "once.9"))).status == 403
    assert str((await client.get(ticket)).url) == url + "static/page.css"
    assert (await client.get(ticket)).status == 403
    monkeypatch.setattr("fanlane.pages.tickets._VALID_SECONDS", -1)
    assert (await client.get(once(url))).status == 403


async def test_a_granted_port_leads_to_the_users_server_but_not_to_a_page(url, short_path):
    async def through_relay(port):
        entries = asyncio.Queue()
        with sockets.listen(short_path.with_name(str(port))) as listener:
            relay = asyncio.create_task(sockets.relay(listener, port, entries.put_nowait))
            _, lane = await asyncio.open_unix_connection(short_path.with_name(str(port)))
            entry = await entries.get()
            lane.close()
            relay.cancel()
            await asyncio.wait([relay])
        return entry

    with socket.create_server(("127.0.0.1", 0)) as users:
        assert not (await through_relay(users.getsockname()[1])).reason
    assert "fanlane's own" in (await through_relay(urlsplit(url).port)).reason
