"""Runs one of the user's own commands, the setup or the check, in a fresh sandbox that has no key."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fanlane.agents.process import pieces
from fanlane.model.lane import LaneSpec
from fanlane.model.network import Event, HostDenied, NetworkPolicy
from fanlane.model.snapshot import Setup
from fanlane.model.text import duration
from fanlane.runner.checks import files_read
from fanlane.runner.sandboxes import BrokerUse, Sandboxes
from fanlane.runner.shielding import in_thread
from fanlane.workspace.lane.prepare import prepare_lane
from fanlane_providers.api import Mount

MOST_OUTPUT = 8 << 20


@dataclass(frozen=True)
class CommandResult:
    status: int | None
    output: bytes
    problem: str
    read: set[str] | None
    """Those of the watched files that it read. `None` if that cannot be told."""


async def run_command(
    sandboxes: Sandboxes,
    spec: LaneSpec,
    folder: Path,
    command: str,
    env: Mapping[str, str],
    *,
    more: Sequence[Mount] = (),
    setup: Setup | None = None,
    watched: Sequence[str] = (),
    warms: bool = False,
    is_check: bool = False,
    policy: NetworkPolicy | None = None,
) -> CommandResult:
    """Its files are in `folder`, and are the snapshot's unless others have been laid there."""
    output, denied = bytearray(), []

    def listen(event: Event) -> None:
        if isinstance(event, HostDenied):
            denied.append(f"\nfanlane: {event.host} was denied. To allow it, add it to network.allow.\n")

    overlay = (await sandboxes.probe(spec.for_shell.provider)).overlay
    workspace = await in_thread(prepare_lane, sandboxes.snapshot, folder / "workspace", overlay, setup)
    log = folder / "network.jsonl"
    connection = BrokerUse(
        f"command-{folder.name}", policy or sandboxes.settings.keyless, log, listen, is_check=is_check
    )
    status, problem, read = None, "", None
    async with sandboxes.sandbox(spec, workspace, folder / "home", connection, more, warms=warms) as opened:
        sandbox, root = opened.sandbox, sandboxes.run.root
        try:
            async with asyncio.timeout(sandboxes.settings.time_limit):
                is_watching = bool(watched) and await files_read.watch(sandbox, root, watched)
                process = await sandbox.exec(("sh", "-c", 'exec sh -c "$0" 2>&1 </dev/null', command), env)
                async for piece in pieces(process, process.stdout):
                    output += piece
                    del output[:-MOST_OUTPUT]
                ended = await process.wait()
                if is_watching and not opened.breach:
                    read = await files_read.were_read(sandbox, root, watched)
                status = ended
        except TimeoutError:
            problem = f"timed out after {duration(sandboxes.settings.time_limit)}"
        if breach := opened.breach:
            status, problem = None, f"was ended: {breach}"
    return CommandResult(status, bytes(output) + "".join(denied).encode(), problem, read)
