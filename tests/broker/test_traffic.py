"""Streams and real tools, through a company proxy that opens TLS with an authority of its own."""

import asyncio
import base64
import io
import json
import ssl
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import replace

import h2.config
import h2.connection
import h2.events
import pytest
from aiohttp import web

from fanlane.broker.proxy import is_exempt, proxy_login, with_proxy
from fanlane.model.errors import UsageError
from fanlane.model.network import HostDenied, Upstream
from tests.broker.rig import HOSTS, KEY, VENDOR, join, listen
from tests.support.tls import make_certificates

API = "https://api.vendor.test"
LOGIN = "Basic " + base64.b64encode(b"me:p@ss").decode()


@pytest.fixture
async def proxied(rig):
    """Starts a broker that has no route, so that the proxy is its only way. Returns the tunnels asked for."""
    company = make_certificates(rig.folder / "company", HOSTS)
    tunnels = []

    async def proxy(reader, writer):
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        assert LOGIN in head
        tunnels.append(head.split()[1])
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await writer.start_tls(company.context)
        trust = ssl.create_default_context(cafile=rig.certificates.ca)
        await join((reader, writer), await asyncio.open_connection("127.0.0.1", rig.port, ssl=trust))

    environ = {"HTTPS_PROXY": f"http://me:p%40ss@127.0.0.1:{await listen(rig.stack, proxy)}"}
    await rig.start(environ=environ, routes={}, ca_file=company.ca, proxy=with_proxy(Upstream(), environ).proxy)
    return tunnels


async def test_each_event_arrives_before_the_next_is_sent(rig, proxied):
    arrived = asyncio.Queue()

    async def events(request):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for number in range(3):
            await response.write(b"data: %d\n\n" % number)
            await arrived.get()
        return response

    async def echo(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        async for message in socket:
            await socket.send_str(message.data.upper())
        return socket

    rig.server.handlers |= {"/v1/messages": events, "/socket": echo}
    lane = await rig.lane()
    async with lane.session.post(f"{API}/v1/messages", json={"model": "m"}, headers=lane.auth) as response:
        for number in range(3):
            assert await response.content.readuntil(b"\n\n") == b"data: %d\n\n" % number
            arrived.put_nowait(number)
    async with lane.session.ws_connect("https://other.test/socket") as socket:
        for word in ("one", "é" * 100_000):
            await socket.send_str(word)
            assert await socket.receive_str() == word.upper()

    assert "denied.test is not allowed" in (await lane.sh("curl -sv https://denied.test/"))[1]
    assert proxied == ["api.vendor.test:443", "other.test:443"]
    assert rig.server.seen[0].headers["authorization"] == f"Bearer {KEY}"
    assert not any("proxy-authorization" in seen.headers for seen in rig.server.seen)
    assert "me:" not in str(lane.access)


async def test_git_clones_with_the_key_that_it_never_sees(rig, proxied):
    origin = rig.folder / "origin"
    make = "git init -q . && echo cloned > f && git add f && git -c user.name=t -c user.email=t@a.test commit -m t"
    origin.mkdir()
    subprocess.run(make, shell=True, cwd=origin, check=True)

    async def upload_pack(request):
        if (
            request.headers.get("authorization")
            != "Basic " + base64.b64encode(f"x-access-token:{KEY}".encode()).decode()
        ):
            return web.Response(status=401, headers={"www-authenticate": "Basic"})
        listing = request.method == "GET"
        command = ["git", "upload-pack", "--stateless-rpc", *["--advertise-refs"] * listing, origin]
        body = subprocess.check_output(command, input=await request.read())
        kind = f"application/x-git-upload-pack-{'advertisement' if listing else 'result'}"
        return web.Response(body=b"001e# service=git-upload-pack\n0000" * listing + body, content_type=kind)

    rig.server.handlers["*"] = upload_pack
    lane = await rig.lane(credentials=(replace(VENDOR, env="GITHUB_TOKEN"),))
    assert await lane.sh(f"git clone -q {API}/owner/repo.git && cat repo/f") == (0, "cloned\n")
    assert rig.events == []


async def test_pip_and_npm_install(rig, proxied, tools):
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("sample.py", "from pip\n")
        archive.writestr("sample-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: sample\nVersion: 1\n")
        archive.writestr("sample-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("sample-1.dist-info/RECORD", "")
    rig.server.replies("/simple/sample/", text='<a href="/sample-1-py3-none-any.whl">1</a>', content_type="text/html")
    rig.server.replies("/sample-1-py3-none-any.whl", body=wheel.getvalue())

    manifest = {"name": "sample", "version": "1.0.0", "dist": {"tarball": "https://other.test/sample.tgz"}}
    package = io.BytesIO()
    with tarfile.open(fileobj=package, mode="w:gz") as archive:
        for name, data in (("package.json", json.dumps(manifest).encode()), ("index.js", b"from npm\n")):
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    versions = {"name": "sample", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest}}
    rig.server.replies("/sample", text=json.dumps(versions), content_type="application/json")
    rig.server.replies("/sample.tgz", body=package.getvalue())

    lane = await rig.lane()
    path = f"{tools}/python/bin:{tools}/node/bin:/usr/bin:/bin"
    pip = "python -m pip install -q --disable-pip-version-check --retries 0 --no-compile -t site sample -i"
    npm = "npm install --silent --no-audit --no-update-notifier --prefix . sample --registry"
    script = f"{pip} https://other.test/simple && {npm} https://other.test && cat site/*.py node_modules/sample/*.js"
    assert await lane.sh(script, PATH=path) == (0, "from pip\nfrom npm\n")
    assert (await lane.sh(f"{pip} https://denied.test/simple", PATH=path))[0] != 0
    await rig.broker.close_lane("A")
    assert rig.events == [HostDenied("A", "denied.test")]


async def test_node_and_python_need_no_settings_of_their_own(lane, tools):
    node = f"""{tools}/node/bin/node -e 'fetch("https://other.test").then(r => r.text()).then(console.log)'"""
    python = f"""{sys.executable} -c 'import urllib.request as r; print(r.urlopen("https://other.test").read())'"""
    assert await lane.sh(f"{node} && {python}") == (0, "hello\nb'hello'\n")


async def test_http2_from_end_to_end(rig):
    async def serve(reader, writer):
        server = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
        server.initiate_connection()
        while data := await reader.read(65536):
            for event in server.receive_data(data):
                if isinstance(event, h2.events.RequestReceived):
                    key = dict(event.headers)[b"x-api-key"]
                    server.send_headers(event.stream_id, [(":status", "200" if key == KEY.encode() else "401")])
                    server.send_data(event.stream_id, key[:5])
                    server.send_data(event.stream_id, key[5:])
                    server.send_headers(event.stream_id, [("x-trailer", key)], end_stream=True)
            writer.write(server.data_to_send())
        writer.close()

    certificates = make_certificates(rig.folder / "h2", HOSTS)
    certificates.context.set_alpn_protocols(["h2"])
    port = await listen(rig.stack, serve, certificates.context)
    await rig.start(routes={"api.vendor.test": f"127.0.0.1:{port}"}, ca_file=certificates.ca)
    lane = await rig.lane()
    status, printed = await lane.sh(f'curl -isS --http2 -H "x-api-key: $VENDOR_KEY" {API}/')
    assert (status, "HTTP/2 200" in printed) == (0, True)
    assert f"{'*' * len(KEY)}x-trailer: {'*' * len(KEY)}" in printed


def test_proxy_comes_from_the_environment_and_its_login_goes_to_no_other():
    environ = {"HTTPS_PROXY": "me:p%40ss@proxy.test:3128", "NO_PROXY": "a.test, .b.test"}
    upstream = with_proxy(Upstream(), environ)
    assert upstream == Upstream(proxy="http://proxy.test:3128", no_proxy=("a.test", ".b.test"))
    assert proxy_login(upstream, environ) == LOGIN
    assert proxy_login(with_proxy(Upstream(proxy="http://another.test:80"), environ), environ) is None
    assert with_proxy(Upstream(), {}) == Upstream()
    with pytest.raises(UsageError, match="not an HTTP proxy") as refusal:
        with_proxy(Upstream(), {"https_proxy": "socks5://me:hidden@proxy.test"})
    assert "hidden" not in str(refusal.value)


@pytest.mark.parametrize(
    ("entry", "name", "exempt"),
    [
        ("*", "a.test", True),
        ("a.test", "b.a.test", True),
        (".a.test", "a.test", True),
        ("a.test", "ba.test", False),
        ("a.test:8443", "a.test", False),
        ("192.0.2.0/24", "192.0.2.7", True),
        ("<local>", "a.test", False),
    ],
)
def test_no_proxy(entry, name, exempt):
    assert is_exempt([entry], name, 443) is exempt
