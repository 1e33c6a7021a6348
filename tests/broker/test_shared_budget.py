"""A budget that the lanes of several brokers share."""

import asyncio
import os

import pytest
from aiohttp import web

from fanlane.broker.shared_budget import SharedBudget
from fanlane.model.network import BudgetReached
from tests.broker.rig import until
from tests.broker.test_spending import OWN, anthropic, call, sse


@pytest.fixture
def shared(tmp_path):
    budget = SharedBudget(tmp_path / "budget")
    budget.set_limit(1.0)
    return budget


def test_a_call_holds_its_room_only_while_its_broker_lives(shared):
    small, large = shared.reserve(0.4), shared.reserve(5)
    assert small and large and not shared.reserve(0.1)
    os.close(large.descriptor)
    shared.charge(0.7)
    assert not shared.has_room()
    small.release()
    assert shared.has_room() and not shared.is_spent


async def test_lanes_together_end_at_most_one_call_over_and_can_get_more(rig, shared, tmp_path):
    async def loop(lane):
        while (status := await call(lane)) == 200:
            pass
        assert status == 402

    async def reply(request):
        await asyncio.sleep(0.02)  # So that calls overlap.
        return web.Response(body=sse(*anthropic()))

    rig.server.handlers["/v1/messages"] = reply
    await rig.start(prices=OWN)
    lanes = [await rig.lane(name, shared_budget=tmp_path / "budget") for name in "ABC"]
    await asyncio.gather(*(loop(lane) for lane in lanes for _ in range(5)))
    assert (len(rig.server.seen), shared.spent) == (7, pytest.approx(1.148))
    await until(lambda: len(rig.told(BudgetReached)) == 3)
    assert all("total budget of $1.00" in each.reason for each in rig.told(BudgetReached))

    shared.set_limit(2)
    later, unpriced, lost = [await rig.lane(name, shared_budget=tmp_path / "budget") for name in "DEF"]
    assert [await call(later), await call(later, background=True), await call(unpriced, "unheard-of")] == [
        200,
        403,
        402,
    ]
    (tmp_path / "budget" / "limit").unlink()
    assert await call(lost) == 402
    assert len(rig.server.seen) == 8
