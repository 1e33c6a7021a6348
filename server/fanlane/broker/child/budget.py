"""What a lane has spent, and whether it may make another model call."""

import asyncio
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus

from fanlane.broker.child.meter import ModelCall
from fanlane.broker.child.refusal import Denied
from fanlane.broker.shared_budget import Reservation, SharedBudget
from fanlane.model.network import BudgetReached, Event, NetworkPolicy, Usage, UsageUpdated
from fanlane.model.text import one_line

_POLL_SECONDS = 0.05, 0.15
"""Another broker's call ends unannounced. The pause varies, so that two that gave way to each other do not again."""


class SpendingLimit:
    """Calls run side by side only while the most that those under way could cost leaves some of the budget.

    So however many are made at once, the lane ends at most one call over. So do all the lanes of a shared budget.
    """

    def __init__(self, lane: str, policy: NetworkPolicy, spent: Usage, tell: Callable[[Event], None]) -> None:
        self._lane = lane
        self._limit = policy.budget
        self._shared = SharedBudget(policy.shared_budget) if policy.shared_budget else None
        self._is_limited = self._limit is not None or self._shared is not None
        self._spent = spent
        self._tell = tell
        self._reserved: dict[ModelCall, float] = {}
        self._reservations: dict[ModelCall, Reservation] = {}
        self._largest_input = 0
        self._settled = asyncio.Event()
        self._stopped: str | None = None

    def check(self) -> None:
        if self._is_limited and self._spent.cost is None:
            self._stop("The budget cannot be kept: an earlier call had no known price. Start a run with no budget.")
        elif self._limit is not None and (self._spent.cost or 0) >= self._limit:
            self._stop(f"The budget of {_dollars(self._limit)} is spent. To go on, follow up with a larger one.")
        with self._stopping_on_failure():
            if self._shared and self._shared.is_spent:
                total = _dollars(self._shared.limit)
                self._stop(f"The total budget of {total} is spent. To go on, raise it and follow up.")
        if self._stopped:
            # Not 429, which agents retry.
            raise Denied(self._stopped, HTTPStatus.PAYMENT_REQUIRED)

    @property
    def is_fully_reserved(self) -> bool:
        """Whether a further call has to wait for one that is under way."""
        with self._stopping_on_failure():
            return self._is_own_reserved or bool(self._shared and not self._shared.has_room())
        return True

    @property
    def _is_own_reserved(self) -> bool:
        return self._limit is not None and (self._spent.cost or 0) + sum(self._reserved.values()) >= self._limit

    async def admit(self, call: ModelCall) -> None:
        if not self._is_limited:
            return
        self.check()
        if call.in_background:
            raise Denied("The cost of a background call cannot be metered. Make it in the foreground.")
        while self._is_own_reserved or not self._reserve(call):
            self._settled.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._settled.wait(), random.uniform(*_POLL_SECONDS) if self._shared else None)
            self.check()

    def _reserve(self, call: ModelCall) -> bool:
        most = call.most_cost(self._largest_input)
        if most is None:
            model = one_line(call.model, 80)
            self._stop(f'The budget cannot be kept: the price of "{model}" is unknown. Add [prices."{model}"].')
            self.check()
        if self._shared:
            with self._stopping_on_failure():
                if reservation := self._shared.reserve(most or 0):
                    self._reservations[call] = reservation
            if call not in self._reservations:
                return False
        self._reserved[call] = most or 0
        return True

    def admit_unmetered(self) -> None:
        if self._is_limited:
            reason = "The cost of this kind of call cannot be metered, so a lane with a budget cannot make it."
            raise Denied(reason, HTTPStatus.PAYMENT_REQUIRED)

    def settle(self, call: ModelCall, billed: bool) -> None:
        most = self._reserved.pop(call, 0)
        if billed:
            used = call.usage()
            self._largest_input = max(self._largest_input, used.input_tokens + used.output_tokens)
            self._spent += used
            self._tell(UsageUpdated(self._lane, self._spent))
            if self._shared:
                with self._stopping_on_failure():
                    self._shared.charge(most if used.cost is None else used.cost)
        if reservation := self._reservations.pop(call, None):
            reservation.release()
        self._settled.set()

    def close(self) -> None:
        """The lane has ended. What it still holds would keep the other lanes waiting."""
        while self._reservations:
            self._reservations.popitem()[1].release()

    @contextmanager
    def _stopping_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is damaged"
            self._stop(f"The total budget cannot be kept, as its record cannot be used: {cause}.")

    def _stop(self, reason: str) -> None:
        if not self._stopped:
            self._stopped = reason
            self._tell(BudgetReached(self._lane, reason))


def _dollars(amount: float) -> str:
    return f"${amount:.2f}" if round(amount, 2) == amount else f"${amount:g}"
