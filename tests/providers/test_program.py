"""A program's streams."""

import asyncio
import os
from contextlib import ExitStack

import pytest

from fanlane_providers.common.program import Program


@pytest.mark.parametrize("steps", range(1, 7))
async def test_a_cancel_while_they_are_connected_leaves_the_loop_watching_none(steps):
    loop = asyncio.get_running_loop()
    with ExitStack() as files:
        pipes = [os.pipe() for _ in range(3)]
        ends = [[files.enter_context(open(*end, 0)) for end in zip(pipe, ("rb", "wb"), strict=True)] for pipe in pipes]
        ours = ends[0][1], ends[1][0], ends[2][0]
        numbers = [each.fileno() for each in ours]
        connecting = asyncio.create_task(Program(loop.create_future(), lambda _: None).connect(*ours))
        for _ in range(steps):
            await asyncio.sleep(0)
        assert connecting.cancel()
        await asyncio.wait([connecting])
        # The caller closes them next. Whatever then got a number that is still watched would never be woken.
        assert [loop.remove_reader(number) for number in numbers] == [False] * 3
