"""Work that must not be left half done when its lane is cancelled."""

import asyncio
from collections.abc import Awaitable, Callable


async def uninterrupted[T](work: Awaitable[T]) -> T:
    """Awaits the work. If the caller is cancelled meanwhile, the work finishes first."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    finally:
        while not task.done():
            try:
                await asyncio.wait([task])
            except asyncio.CancelledError:
                continue


async def in_thread[**P, T](function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    return await uninterrupted(asyncio.to_thread(function, *arguments, **options))
