"""Takes the snapshot and checks the base while the user writes a task."""

import asyncio
import contextlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lsprotocol import types

from fanlane.lsp.client import Client
from fanlane.model.errors import FanlaneError
from fanlane.model.run import Settings
from fanlane.model.snapshot import Snapshot
from fanlane.runner.shielding import in_thread
from fanlane.service.context import Context
from fanlane.service.review.working_copy import Buffers
from fanlane.service.start.prewarm import check_base, expected_run
from fanlane.service.start.request import Choice, Request
from fanlane.views.base_failure import before_run


@dataclass(frozen=True)
class EarlyCheck:
    snapshot: str
    command: str | None
    task: "asyncio.Task[Any]"
    notes: list[str] = field(default_factory=list)

    def is_for(self, snapshot: Snapshot, settings: Settings) -> bool:
        return (self.snapshot, self.command) == (snapshot.id, settings.check)


async def prepare(
    client: Client, context: Context, choice: Choice, buffers: Buffers, checks: dict[Path, EarlyCheck]
) -> None:
    """`choice` is what the user will most likely choose. `checks` has each project's latest."""
    # The plan will meet the same errors, and say so.
    with contextlib.suppress(FanlaneError, OSError), contextlib.ExitStack() as stack:
        request = Request(task="", **choice.model_dump())
        facts, spec = await in_thread(stack.enter_context, expected_run(context, request, buffers))
        root, task = facts.snapshot.project.root, asyncio.current_task()
        if (before := checks.get(root)) and not before.task.done():
            if before.is_for(facts.snapshot, facts.settings):
                return
            before.task.cancel()
        if facts.settings.check and task:
            checks[root] = early = EarlyCheck(facts.snapshot.id, facts.settings.check, task)
            if trouble := await check_base(context, facts, spec):
                early.notes.append(before_run(trouble))
                client.say(before_run(trouble), types.MessageType.Warning)
