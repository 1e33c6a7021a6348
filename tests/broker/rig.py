"""A broker, one loopback server that answers as several hosts, and clients that go through a lane's socket."""

import asyncio
import contextlib
import os
import ssl
import sys
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
import psutil
from aiohttp import web

from fanlane.broker import TRUST_TARGET, Broker, LaneAccess, read_log
from fanlane.broker.access import proxy_exemptions
from fanlane.model.network import Credential, NetworkPolicy, Upstream, Usage
from tests.support.tls import make_certificates

KEY = "made-up/key+0123456789abcdef"
VENDOR = Credential("vendor", "VENDOR_KEY", ("api.vendor.test",))
HOSTS = ("api.vendor.test", "other.test", "denied.test")
PATIENCE = 60


@dataclass
class Seen:
    host: str
    method: str
    target: str
    headers: dict
    peer: int


class Server:
    """Answers `hello`, or as `handlers` says for the path. It records every request."""

    def __init__(self):
        self.seen = []
        self.handlers = {}

    async def start(self, stack, context=None, address="127.0.0.1", port=0):
        runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=0.01)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, address, port, ssl_context=context).start()
        return runner.addresses[0][1]

    async def _handle(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        peer = request.transport.get_extra_info("peername")[1]
        self.seen.append(Seen(request.host, request.method, request.raw_path, headers, peer))
        handler = self.handlers.get(request.path) or self.handlers.get("*")
        return await handler(request) if handler else web.Response(text="hello")

    def replies(self, path, **response):
        async def handler(request):
            await request.read()
            return web.Response(**response)

        self.handlers[path] = handler


def connect_unix(path):
    """By way of the folder, as a provider must for a long path."""

    async def connect():
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            return await asyncio.open_unix_connection(f"/proc/self/fd/{folder}/{path.name}")
        finally:
            os.close(folder)

    return connect()


async def join(one, other):
    async def copy(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
                await writer.drain()

    await asyncio.gather(copy(one[0], other[1]), copy(other[0], one[1]))


async def listen(stack, handler, context=None):
    server = await asyncio.start_server(handler, "127.0.0.1", 0, ssl=context)
    stack.callback(server.close)
    return server.sockets[0].getsockname()[1]


@dataclass
class Lane:
    access: LaneAccess
    log_file: Path
    env: dict
    """The lane's variables, pointed at the proxy's port and the certificate as this process sees them."""
    session: aiohttp.ClientSession

    @property
    def auth(self):
        return {"authorization": f"Bearer {self.env['VENDOR_KEY']}"}

    @property
    def log(self):
        return read_log(self.log_file)

    async def fetch(self, url, method="GET", **options):
        async with self.session.request(method, url, **options) as response:
            return response.status, await response.text()

    async def sh(self, script, **env):
        """Returns the exit status, and stdout with stderr."""
        process = await asyncio.create_subprocess_exec(
            "/bin/sh",
            "-c",
            script,
            env={"PATH": os.environ["PATH"], "HOME": str(self.log_file.parent), **self.env, **env},
            cwd=self.log_file.parent,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        printed, _ = await process.communicate()
        return process.returncode, printed.decode()


@dataclass
class Rig:
    folder: Path
    stack: contextlib.AsyncExitStack
    events: list = field(default_factory=list)
    server: Server = field(default_factory=Server)
    lanes: int = 0

    async def serve(self):
        self.certificates = make_certificates(self.folder / "tls", (*HOSTS, "127.0.0.1"))
        self.port = await self.server.start(self.stack, self.certificates.context)

    async def start(self, keys=None, environ=None, folder="broker", **upstream):
        routes = dict.fromkeys(HOSTS, f"127.0.0.1:{self.port}") | upstream.pop("more_routes", {})
        upstream = Upstream(**{"routes": routes, "ca_file": self.certificates.ca, **upstream})
        broker = Broker(self.folder / folder, upstream, keys or {"vendor": KEY}, self.events.append, environ or {})
        self.broker = await self.stack.enter_async_context(broker)

    async def lane(self, name="A", spent=None, exempt=None, servers=(), gating=None, **policy):
        """`exempt` are arguments for `proxy_exemptions`."""
        self.lanes += 1
        log = self.folder / f"lane-{self.lanes}" / "network.jsonl"
        policy = NetworkPolicy(**{"hosts": ("other.test",), "credentials": (VENDOR,), **policy})
        access = await self.broker.open_lane(name, policy, log, spent or Usage(), servers, gating)
        inner_port, path = next(iter(access.sockets.items()))

        async def bridge(*client):
            with contextlib.closing(client[1]), contextlib.suppress(OSError):
                await join(client, await connect_unix(path))

        port = await listen(self.stack, bridge)
        env = {
            name: value.replace(str(TRUST_TARGET), str(access.trust)).replace(f":{inner_port}", f":{port}")
            for name, value in {**access.env, **(proxy_exemptions(policy, **exempt) if exempt else {})}.items()
        }
        trust = ssl.create_default_context(cafile=env["SSL_CERT_FILE"])
        trust.verify_flags |= ssl.VERIFY_X509_STRICT
        session = aiohttp.ClientSession(proxy=env["HTTPS_PROXY"], connector=aiohttp.TCPConnector(ssl=trust))
        return Lane(access, log, env, await self.stack.enter_async_context(session))

    def told(self, kind, lane=None):
        return [event for event in self.events if isinstance(event, kind) and lane in (None, event.lane)]


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not (result := condition()):
            await asyncio.sleep(0.01)
    return result


def children(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with contextlib.suppress(psutil.Error):
            found += [child] if "fanlane.broker.child" in " ".join(child.cmdline()) else []
    return found


def child_with(monkeypatch, code):
    """The real child, after `code` has planted a fault or a fake resolver in it."""
    program = (sys.executable, "-I", "-c", f"{code}\nfrom fanlane.broker.child.serve import main\nmain()")
    monkeypatch.setattr("fanlane.broker.process.PROGRAM", program)
