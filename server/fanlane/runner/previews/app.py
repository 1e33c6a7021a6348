"""Starts one subject's app, in a sandbox that has no key and whose files are thrown away."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from fanlane.agents.process import Tail, json_objects, pieces
from fanlane.browser.parts import MODULES, Parts
from fanlane.compare.execution import Job, Work
from fanlane.model.errors import FanlaneError
from fanlane.model.lane import LaneSpec
from fanlane.model.network import Event, HostDenied
from fanlane.model.preview import App
from fanlane.model.text import one_line
from fanlane.runner.checks.jobs import Checks
from fanlane.runner.sandboxes import BrokerUse, OpenSandbox, Sandboxes
from fanlane.runner.shielding import in_thread
from fanlane.workspace.lane.prepare import prepare_lane
from fanlane_providers.api import Bind

SCRIPTS = Bind(Path(__file__).with_name("scripts"), MODULES.with_name("previews"))
"""Beside the packages, so that the scripts can import those."""

_START_SECONDS, _EMULATED_START_SECONDS = 120, 900
_MOST_DENIED = 10
_QUIET = {
    "BROWSER": "none",
    "PYTHONUNBUFFERED": "1",
    "npm_config_update_notifier": "false",
    "NG_CLI_ANALYTICS": "false",
    **{f"{tool}_TELEMETRY_DISABLED": "1" for tool in ("NEXT", "NUXT", "ASTRO", "GATSBY")},
}


@dataclass
class Heard:
    """What is known of an app, also if it never answers."""

    output: Tail = field(default_factory=Tail)
    denied: list[str] = field(default_factory=list)

    def listen(self, event: Event) -> None:
        if isinstance(event, HostDenied) and len(self.denied) < _MOST_DENIED:
            self.denied.append(event.host)


@dataclass(frozen=True)
class RunningApp:
    opened: OpenSandbox
    parts: Parts
    origin: str
    """Such as http://localhost:5173, in the sandbox."""


def script(parts: Parts, name: str) -> list[str]:
    return [parts.node, str(SCRIPTS.target / f"{name}.mjs")]


@asynccontextmanager
async def running_app(
    sandboxes: Sandboxes, checks: Checks, spec: LaneSpec, work: Work, app: App, heard: Heard
) -> AsyncIterator[RunningApp]:
    """Raises `FanlaneError` with the cause if the app does not answer."""
    spec = spec.for_shell
    parts, probe = await sandboxes.browser_parts(spec), await sandboxes.probe(spec.provider)
    seconds = min(sandboxes.settings.time_limit, _EMULATED_START_SECONDS if probe.emulated else _START_SECONDS)
    job = Job(work.changes, app.command, (), (work.packages.id,) if work.packages else ())
    async with sandboxes.temporary_folder() as folder:
        setup, command = await checks.lay_for(spec, job, folder)
        workspace = await in_thread(prepare_lane, sandboxes.snapshot, folder / "workspace", probe.overlay, setup)
        connection = BrokerUse(f"app-{folder.name}", sandboxes.settings.keyless, folder / "network.jsonl", heard.listen)
        async with sandboxes.sandbox(spec, workspace, folder / "home", connection, [SCRIPTS], browser=parts) as opened:
            argv = [*script(parts, "serve"), command, app.pages[0], f"{seconds:g}"]
            process = await opened.sandbox.exec(argv, _QUIET)
            following = asyncio.create_task(heard.output.follow(pieces(process, process.stderr)))
            try:
                said = await _first_line(process, seconds)
                origin = str(said.get("origin"))
                if not (origin.startswith("http://localhost:") and origin.rpartition(":")[2].isdecimal()):
                    await asyncio.wait([following], timeout=0.5)  # Its last words come through another pipe.
                    cause = opened.breach or said.get("problem") or "it was stopped before it answered"
                    raise FanlaneError(f"the app did not start: {one_line(str(cause))}")
                yield RunningApp(opened, parts, origin)
            finally:
                following.cancel()


async def _first_line(process: asyncio.subprocess.Process, seconds: float) -> dict[str, object]:
    """The script keeps to its limit, but it shares a sandbox with the lane's code."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds + 60):
            async for said in json_objects(pieces(process, process.stdout), lambda _: None):
                return said
    return {}
