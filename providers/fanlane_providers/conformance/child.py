"""Runs part of a check in a process of its own: to kill it, to give it other streams, or to give it a small disk."""

import asyncio
import contextlib
import pickle
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from fanlane_providers.api import ProviderError
from fanlane_providers.conformance.small_disk import mount_small_disk
from fanlane_providers.conformance.trial import Failed, Trial, Unsupported, read_all

_FAILED, _UNSUPPORTED = 1, 3
# The caller's path comes first, so that its provider can be unpickled.
_MAIN = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import main; main(sys.argv[1])"


async def in_child(
    trial: Trial, part: Callable[[Trial], Awaitable[None]], small_disk: Path | None = None
) -> asyncio.subprocess.Process:
    job, pipe = trial.folder / "job", asyncio.subprocess.PIPE
    job.write_bytes(pickle.dumps((trial.subject, trial.name, part, small_disk)))
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-I", "-c", _MAIN, job, *sys.path, stdin=pipe, stdout=pipe, stderr=pipe
    )

    async def end() -> None:
        assert process.stdin
        process.stdin.close()
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()

    trial.undo.push_async_callback(end)
    return process


async def outcome(process: asyncio.subprocess.Process) -> bytes:
    """Its output, or the error that it ended with."""
    assert process.stdout and process.stderr
    output, errors = await asyncio.gather(read_all(process.stdout), read_all(process.stderr))
    if status := await process.wait():
        last = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise (Unsupported if status == _UNSUPPORTED else Failed)(last or f"it ended with status {status}")
    return output


def main(job: str) -> None:
    subject, name, part, small_disk = pickle.loads(Path(job).read_bytes())

    async def run() -> None:
        async with Trial(subject, name) as trial:
            await part(trial)

    try:
        if small_disk:
            mount_small_disk(small_disk)
        asyncio.run(run())
    except (Failed, Unsupported, ProviderError) as error:
        print(" ".join(str(error).split()), file=sys.stderr)
        sys.exit(_UNSUPPORTED if isinstance(error, Unsupported) else _FAILED)
