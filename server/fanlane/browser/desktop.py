"""Starts a screen and Chromium in a sandbox. The screen has no port: the only way to it is through `exec`'s pipes."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from fanlane.agents.process import Tail, ended, pieces, texts
from fanlane.broker.access import CA_NAME, TRUST_TARGET
from fanlane.browser import chromium
from fanlane.browser.parts import MODULES, Parts
from fanlane.model.errors import FanlaneError
from fanlane_providers.api import ProviderError, Sandbox

FOLDER = "/tmp/fanlane-browser"
"""Has the profile and all else that the desktop writes. A sandbox's /tmp goes with it, and never comes back."""

_DISPLAY = ":77"
_CDP = f"http://127.0.0.1:{chromium.DEBUGGING_PORT}"
_SCREEN = f"{FOLDER}/screen"
_PROFILE = f"{FOLDER}/profile"
_START_SECONDS = 300
"""For each program. An emulated VM needs minutes."""
_RESTARTS = 20
# Chromium reads no variable for its roots, only the NSS database in its home.
_PREPARE = f"""set -e
certutil=$1 preferences=$2; shift 2
mkdir -p {_PROFILE}/Default {FOLDER}/output "$HOME/.pki/nssdb"
printf %s "$preferences" > {_PROFILE}/Default/Preferences
if [ -f {TRUST_TARGET / CA_NAME} ]; then
  "$certutil" -d "sql:$HOME/.pki/nssdb" -N --empty-password
  "$certutil" -d "sql:$HOME/.pki/nssdb" -A -n fanlane -t C,, -i {TRUST_TARGET / CA_NAME}
fi
# Xvnc closes the descriptor on which it reports. Were that 2, its log would go to the client that gets it next.
exec "$@" 3>&2
"""
_RELAY = f"""const screen = require("net").connect("{_SCREEN}");
process.stdin.on("end", process.exit).pipe(screen).on("close", process.exit).pipe(process.stdout);
"""
# DevTools listens before the first tab is there, and a quick client would then open a second window under it.
_AWAIT_TAB = f"""const tabs = () => fetch("{_CDP}/json/list").then((reply) => reply.json());
const look = async () => (await tabs()).some((tab) => tab.type == "page") ? console.log("open") : setTimeout(look, 50);
look();
"""


@dataclass(frozen=True)
class Desktop:
    sandbox: Sandbox
    parts: Parts
    is_sandboxed: bool
    """Whether Chromium's own sandbox is on."""
    cdp = _CDP
    """Chromium's DevTools, for a program in the sandbox."""

    @property
    def env(self) -> dict[str, str]:
        """What leads a program in the sandbox to this browser."""
        return {"DISPLAY": _DISPLAY, "FANLANE_BROWSER_CDP": self.cdp, "FANLANE_BROWSER_MODULES": str(MODULES)}

    async def connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """RFB with no password, until the writer is closed. What is read comes from the lane, and may be anything."""
        relay = await self.sandbox.exec([self.parts.node, "-e", _RELAY], {"NODE_OPTIONS": ""})
        assert relay.stdout and relay.stdin
        return relay.stdout, relay.stdin


class _Exited(FanlaneError):
    pass


@asynccontextmanager
async def open_desktop(
    sandbox: Sandbox, parts: Parts, lane_env: Mapping[str, str], url: str = "about:blank"
) -> AsyncIterator[Desktop]:
    """The sandbox must have been made with the parts' mounts and programs. Its programs end with the sandbox."""
    tasks: list[asyncio.Task[None]] = []

    async def start(name: str, argv: Sequence[str], ready: str) -> asyncio.Task[None]:
        tasks.append(await _start(sandbox, name, argv, ready))
        return tasks[-1]

    async def reopen(running: asyncio.Task[None]) -> None:
        """Chromium ends with its last tab, which the agent or the user may close."""
        with suppress(FanlaneError, ProviderError):
            for _ in range(_RESTARTS):
                await running
                running = await start("Chromium", browser, "DevTools listening")

    screen = [parts.xvnc, _DISPLAY, "-geometry", f"{chromium.WIDTH}x{chromium.HEIGHT}", "-depth", "24"]
    screen += ["-rfbport", "-1", "-rfbunixpath", _SCREEN, "-SecurityTypes", "None", "-AlwaysShared", "-nolisten", "tcp"]
    screen += ["-AcceptSetDesktopSize=0", "-SendCutText=0", "-desktop", "fanlane", "-noreset", "-displayfd", "3"]
    prepare = ["sh", "-c", _PREPARE, "sh", parts.certutil, json.dumps(chromium.PREFERENCES)]
    browser = [parts.chromium, *chromium.switches(_PROFILE, lane_env), "--", url]
    try:
        await start("The desktop", [*prepare, *screen], rf"(?m)^{_DISPLAY[1:]}$")
        try:
            running = await start("Chromium", browser, "DevTools listening")
        except _Exited:
            # Its sandbox needs user namespaces, which a VM's chroot and some containers do not allow.
            browser.insert(1, "--no-sandbox")
            running = await start("Chromium", browser, "DevTools listening")
        await start("Chromium's window", [parts.node, "-e", _AWAIT_TAB], r"(?m)^open$")
        tasks.append(asyncio.create_task(reopen(running)))
        yield Desktop(sandbox, parts, is_sandboxed="--no-sandbox" not in browser)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _start(sandbox: Sandbox, name: str, argv: Sequence[str], ready: str) -> asyncio.Task[None]:
    """Returns once the program has printed `ready`. The task reads its output on, and ends when it does."""
    home = f"{FOLDER}/home"
    env = {"DISPLAY": _DISPLAY, "HOME": home, "TMPDIR": "/tmp"}
    env |= {f"XDG_{kind}_HOME": f"{home}/.{kind.lower()}" for kind in ("CONFIG", "CACHE", "DATA")}
    process = await sandbox.exec(["sh", "-c", 'exec "$@" >&2', "sh", *argv], env)
    output, tail = texts(pieces(process, process.stderr)), Tail()

    async def read_on() -> None:
        async for _ in output:
            pass
        await process.wait()

    try:
        async with asyncio.timeout(_START_SECONDS):
            async for text in output:
                if re.search(ready, tail.text + text):
                    return asyncio.create_task(read_on())
                tail.add(text)
            raise _Exited(f"{name} did not start: it {ended(await process.wait(), tail)}")
    except TimeoutError:
        raise FanlaneError(f"{name} did not start within {_START_SECONDS} s. It said: {tail.last_line}") from None
