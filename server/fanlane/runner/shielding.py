"""Work that must not be left half done when its lane is cancelled."""

import asyncio
from collections.abc import Awaitable, Callable


async def to_the_end[T](work: Awaitable[T]) -> T:
    """If the caller is cancelled, the work finishes first."""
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
    return await to_the_end(asyncio.to_thread(function, *arguments, **options))
