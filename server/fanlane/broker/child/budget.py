"""What a lane has spent, and whether it may make another model call."""

import asyncio
from collections.abc import Callable
from http import HTTPStatus

from fanlane.broker.child.meter import ModelCall
from fanlane.broker.child.refusal import Denied
from fanlane.model.network import BudgetReached, Event, Usage, UsageUpdated
from fanlane.model.text import one_line


class SpendingLimit:
    """Calls run side by side only while the most that those under way could cost leaves some of the budget.

    So however many are made at once, the lane ends at most one call over.
    """

    def __init__(self, lane: str, limit: float | None, spent: Usage, tell: Callable[[Event], None]) -> None:
        self._lane = lane
        self._limit = limit
        self._spent = spent
        self._tell = tell
        self._reserved: dict[ModelCall, float] = {}
        self._largest_input = 0
        self._settled = asyncio.Event()
        self._stopped: str | None = None

    def check(self) -> None:
        if self._limit is not None and self._spent.cost is None:
            self._stop("The budget cannot be kept: an earlier call had no known price. Start a run with no budget.")
        elif self._limit is not None and (self._spent.cost or 0) >= self._limit:
            self._stop(f"The budget of {_dollars(self._limit)} is spent. To go on, follow up with a larger one.")
        if self._stopped:
            # Not 429, which agents retry.
            raise Denied(self._stopped, HTTPStatus.PAYMENT_REQUIRED)

    @property
    def is_fully_reserved(self) -> bool:
        """Whether a further call has to wait for one that is under way."""
        return self._limit is not None and (self._spent.cost or 0) + sum(self._reserved.values()) >= self._limit

    async def admit(self, call: ModelCall) -> None:
        if self._limit is None:
            return
        self.check()
        if call.in_background:
            raise Denied("The cost of a background call cannot be metered. Make it in the foreground.")
        while self.is_fully_reserved:
            self._settled.clear()
            await self._settled.wait()
            self.check()
        most = call.most_cost(self._largest_input)
        if most is None:
            model = one_line(call.model, 80)
            self._stop(f'The budget cannot be kept: the price of "{model}" is unknown. Add [prices."{model}"].')
            self.check()
        self._reserved[call] = most or 0

    def admit_unmetered(self) -> None:
        if self._limit is not None:
            reason = "The cost of this kind of call cannot be metered, so a lane with a budget cannot make it."
            raise Denied(reason, HTTPStatus.PAYMENT_REQUIRED)

    def settle(self, call: ModelCall, billed: bool) -> None:
        if billed:
            used = call.usage()
            self._largest_input = max(self._largest_input, used.input_tokens + used.output_tokens)
            self._spent += used
            self._tell(UsageUpdated(self._lane, self._spent))
        self._reserved.pop(call, None)
        self._settled.set()

    def _stop(self, reason: str) -> None:
        if not self._stopped:
            self._stopped = reason
            self._tell(BudgetReached(self._lane, reason))


def _dollars(amount: float) -> str:
    return f"${amount:.2f}" if round(amount, 2) == amount else f"${amount:g}"
