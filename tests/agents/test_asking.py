"""An agent's questions and the gate's take turns."""

import asyncio
from pathlib import Path

from fanlane.model.agent import Question
from fanlane.model.lane import Lane, LaneSpec
from fanlane.model.network import HeldRequest
from fanlane.runner.asking import Asking


async def test_each_waits_its_turn_and_takes_only_its_own_answer():
    lanes, decided = [Lane("A", LaneSpec("claude", None, "bubblewrap"), "a task", state="preparing")], []
    asking = Asking(lambda change: lanes.append(change(lanes[-1])), print, lambda *decision: decided.append(decision))
    asking.hold(HeldRequest("r1", "shop.test", "POST to shop.test", (), Path("r1.txt")))
    assert lanes[-1].state == "preparing"
    lanes.append(asking.shown_in(lanes[-1].entering("running")))
    colour = asyncio.create_task(asking.ask(Question("q1", "Which colour?", (), free_text=True)))
    await asyncio.sleep(0)
    assert (lanes[-1].state, lanes[-1].question.id) == ("blocked", "r1")

    asking.answer("r1", "allow")
    asking.settle("r1", "denied")
    assert (lanes[-1].state, lanes[-1].question.id) == ("blocked", "q1")
    asking.hold(HeldRequest("r2", "shop.test", "POST to shop.test", (), Path("r2.txt")))
    asking.answer("q1", "Approve r2")
    assert await colour == "Approve r2" and decided == [("r1", False)]
    assert lanes[-1].question.id == "r2"
    asking.settle("r2", "withdrawn")
    assert (lanes[-1].state, lanes[-1].question) == ("running", None)
