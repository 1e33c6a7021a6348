"""The end of a far sandbox: its changes come back, and only then is its container removed."""

import asyncio
import contextlib
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from fanlane_providers.api import ChangesLeftOut, ChangesLost, ProviderError
from fanlane_providers.remote.backend import Backend
from fanlane_providers.remote.far.places import LANE
from fanlane_providers.remote.records import Record, Records
from fanlane_providers.remote.session import PORTER, Lost, Session, printable
from fanlane_providers.remote.unpacking import unpack

_GLANCE_SECONDS = 10


@dataclass(frozen=True)
class Pool:
    """A backend, and what this machine keeps about it."""

    backend: Backend
    records: Records
    digests: Path
    patience: int
    room: int
    """The most bytes that come back from one mount."""

    async def connect(self, container: str, sockets: Mapping[int, Path]) -> Session:
        session = Session(await self.backend.connect(container, PORTER), sockets, self.patience)
        try:
            await session.begin()
        except BaseException:
            await session.close()
            raise
        return session


async def bring_home(pool: Pool, name: str, session: Session | None = None) -> None:
    """Uses `session` if it still works, and else connects again. Every step can be repeated."""
    if not (record := pool.records.read(name)):
        pool.records.remove(name)
        return
    kept = f"They stay in {LANE}/upper of the container {record.container} on {pool.backend.address}"
    try:
        left_out = await _changes(pool, record, session) if record.returns else []
    except ChangesLost:
        pool.records.remove(name)
        raise
    except (ProviderError, OSError, ValueError) as error:
        with contextlib.suppress(OSError):  # A full disk may be the very cause.
            pool.records.write(name, replace(record, is_stranded=True))
        raise ProviderError(f"its changes did not come back ({printable(error)}). {kept}") from error
    if left_out:
        pool.records.write(name, replace(record, is_stranded=True))
        raise ChangesLeftOut(
            f"some of its changes were too large or too deep to come back, such as {printable(', '.join(left_out))}. "
            f"{kept}. For larger ones raise the provider's return_mib, which is {pool.room >> 20}"
        )
    pool.records.write(name, record := replace(record, returns=()))
    try:
        await pool.backend.remove(record.container)
    except ProviderError:
        # The work is safe, so this is no failure of the sandbox's.
        pool.records.write(name, replace(record, is_stranded=True))
    else:
        pool.records.remove(name)


async def stranded(pool: Pool) -> list[str]:
    """A warning for each container that was left behind, until the user has removed it."""

    async def look(name: str, record: Record) -> str | None:
        with contextlib.suppress(ProviderError, TimeoutError):
            async with asyncio.timeout(_GLANCE_SECONDS):
                if not await pool.backend.has(record.container):
                    # A lane that still waits for its changes has to hear that they are lost.
                    if not any(os.path.exists(each.landing.place) for each in record.returns):
                        pool.records.remove(name)
                    return None
        left = f"The container {record.container} was left on {pool.backend.address}"
        if record.returns:
            return f"{left}, with a lane's changes in {LANE}/upper. Remove it there once you no longer want them."
        return f"{left}. Remove it there."

    looks = (look(name, record) for name, record in pool.records.all().items() if record.is_stranded)
    return list(filter(None, await asyncio.gather(*looks)))


async def _changes(pool: Pool, record: Record, session: Session | None) -> list[str]:
    if session and not session.lost:
        with contextlib.suppress(Lost):
            return await _download(pool, record, session)
    try:
        async with asyncio.timeout(pool.patience):
            if not await pool.backend.has(record.container):
                # The maker's record stays, so that whoever clears up after it hears of the loss too.
                raise (Lost if session else ChangesLost)("its container has been removed")
            await pool.backend.wake(record.container)
    except TimeoutError:
        raise Lost("it cannot be reached") from None
    again = await pool.connect(record.container, {})
    try:
        return await _download(pool, record, again)
    finally:
        await again.close()


async def _download(pool: Pool, record: Record, session: Session) -> list[str]:
    await session.ask("stop")
    left_out: list[str] = []
    for each in record.returns:
        if os.path.exists(each.landing.place):
            # Whole before any of it is laid down, so that a lost connection leaves no half of a file.
            with tempfile.TemporaryFile(dir=pool.records.folder) as spool:
                await session.download(each.layer, pool.room, spool)
                spool.seek(0)
                left_out += await asyncio.to_thread(unpack, spool, each.landing, pool.room)
    return left_out
