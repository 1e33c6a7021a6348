"""The end of a remote sandbox: its changes come back, and only then is its container removed."""

import asyncio
import contextlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from fanlane_providers.api import ChangesLeftOut, ChangesLost, ProviderError
from fanlane_providers.common.link import Link, LinkLost
from fanlane_providers.common.records import Record, Records
from fanlane_providers.common.text import printable
from fanlane_providers.guest import wire
from fanlane_providers.guest.paths import LANE
from fanlane_providers.remote.backend import Backend
from fanlane_providers.remote.connection import connect
from fanlane_providers.sync import transfer

_LOOKUP_SECONDS = 10


@dataclass(frozen=True)
class Remote:
    """A backend, and what this machine keeps about it."""

    backend: Backend
    records: Records
    digests: Path
    patience: int
    room: int
    """The most bytes that come back from one mount."""


async def download_and_remove(remote: Remote, name: str, link: Link | None = None) -> None:
    """Uses `link` if it still works, and else connects again. Every step can be repeated."""
    if not (record := remote.records.read(name)):
        remote.records.remove(name)
        return
    kept = f"They stay in {LANE}/upper of the container {record.container} on {remote.backend.address}"
    try:
        left_out = await _changes(remote, record, link) if record.returns else []
    except ChangesLost:
        remote.records.remove(name)
        raise
    except (ProviderError, OSError, ValueError) as error:
        with contextlib.suppress(OSError):  # A full disk may be the very cause.
            remote.records.update(name, replace(record, is_stranded=True))
        raise ProviderError(f"its changes did not come back ({printable(error)}). {kept}") from error
    if left_out:
        remote.records.update(name, replace(record, is_stranded=True))
        raise ChangesLeftOut(
            "some of its changes were too large or too deep to come back, or have names that this disk cannot hold or "
            f"tell apart, such as {printable(', '.join(left_out))}. "
            f"{kept}. For larger ones raise the provider's return_mib, which is {remote.room >> 20}"
        )
    remote.records.update(name, record := replace(record, returns=()))
    try:
        await remote.backend.remove(record.container)
    except ProviderError:
        # The work is safe, so this is no failure of the sandbox's.
        remote.records.update(name, replace(record, is_stranded=True))
    else:
        remote.records.remove(name)


async def stranded(remote: Remote) -> list[str]:
    """A warning for each container that was left behind, until the user has removed it."""

    async def look(name: str, record: Record) -> str | None:
        with contextlib.suppress(ProviderError, TimeoutError):
            async with asyncio.timeout(_LOOKUP_SECONDS):
                if not await remote.backend.has(record.container):
                    # A lane that still waits for its changes has to hear that they are lost.
                    if not any(os.path.exists(each.landing.place) for each in record.returns):
                        remote.records.remove(name)
                    return None
        left = f"The container {record.container} was left on {remote.backend.address}"
        if record.returns:
            return f"{left}, with a lane's changes in {LANE}/upper. Remove it there once you no longer want them."
        return f"{left}. Remove it there."

    looks = (look(name, record) for name, record in remote.records.all().items() if record.is_stranded)
    return list(filter(None, await asyncio.gather(*looks)))


async def _changes(remote: Remote, record: Record, link: Link | None) -> list[str]:
    if link and not link.lost:
        with contextlib.suppress(LinkLost):
            return await _download(remote, record, link)
    try:
        async with asyncio.timeout(remote.patience):
            if not await remote.backend.has(record.container):
                # The maker's record stays, so that whoever clears up after it hears of the loss too.
                raise (LinkLost if link else ChangesLost)("its container has been removed")
            await remote.backend.wake(record.container)
    except TimeoutError:
        raise LinkLost("it cannot be reached") from None
    again = await connect(remote.backend, record.container, {}, remote.patience)
    try:
        return await _download(remote, record, again.link)
    finally:
        await again.close()


async def _download(remote: Remote, record: Record, link: Link) -> list[str]:
    await link.ask(wire.END)
    left_out: list[str] = []
    for each in record.returns:
        if os.path.exists(each.landing.place):
            left_out += await transfer.receive(link, each, remote.room, remote.records.folder)
    return left_out
