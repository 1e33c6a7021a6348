"""What a command has at hand."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any

from fanlane.lsp.client import Client
from fanlane.lsp.documents import unsaved
from fanlane.lsp.prewarm import EarlyCheck
from fanlane.lsp.review import Review
from fanlane.lsp.runs import RunList
from fanlane.lsp.tasks import Spawn
from fanlane.model.run import Run
from fanlane.protocol import wire
from fanlane.protocol.commands import RunParams
from fanlane.service.admin.keys import Entered
from fanlane.service.confirming import check_stage
from fanlane.service.context import Context
from fanlane.service.review.working_copy import Buffers
from fanlane.service.runs import find_run


@dataclass(frozen=True)
class Window:
    """What commands remember from one call to the next."""

    deciding: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Keeps decisions and undos in the order in which they were sent, so each asks for it before any other `await`."""
    writing: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held from planning an accept or an undo until it is recorded, and by a refresh, which can take minutes."""
    edited: set[Path] = field(default_factory=set)
    """The files with an accept that is not saved yet."""
    projects: set[Path] = field(default_factory=set)
    """Those that it has accepted into."""
    early: dict[Path, EarlyCheck] = field(default_factory=dict)
    """For each project, the latest."""
    entered: dict[str, Entered] = field(default_factory=dict)
    """For each credential, a key that waits for the user's word, so that no action has to carry it."""
    pictures: dict[str, asyncio.Future[str]] = field(default_factory=dict)
    """For each run whose pictures it serves, the address of their page."""


@dataclass(frozen=True)
class Call:
    client: Client
    context: Context
    run_list: RunList
    review: Review
    window: Window
    spawn: Spawn
    execute: Callable[[str, Sequence[Any]], Awaitable[wire.Wire]]

    def find(self, params: RunParams) -> Run:
        """Blocks."""
        run = find_run(self.context, params.run)
        check_stage(run, getattr(params, "lane", None), params.offered_for)
        return run

    def buffers(self) -> Buffers:
        return unsaved(self.client.documents.by_path)

    async def settled_buffers(self) -> Buffers:
        """Once the decisions that were sent before this command have been carried out."""
        async with self.window.deciding:
            return self.buffers()


def in_terminal(*arguments: str) -> wire.Reply:
    return wire.Reply(terminal=[sys.executable, "-E", "-P", "-m", "fanlane", *arguments])


def in_thread[P, R](handler: Callable[[Call, P], R]) -> Callable[[Call, P], Awaitable[R]]:
    """For a command that blocks, and sends the client nothing but its result."""

    @wraps(handler)
    async def run(call: Call, params: P) -> R:
        return await asyncio.to_thread(handler, call, params)

    return run
