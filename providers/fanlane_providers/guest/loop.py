"""As much of asyncio's loop as the wire needs. Importing asyncio would take an emulated guest seconds."""

from __future__ import annotations

import select

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Watchers = dict[int, tuple[Callable[..., object], tuple[object, ...]]]


class Loop:
    def __init__(self) -> None:
        self._readers: Watchers = {}
        self._writers: Watchers = {}

    def add_reader(self, descriptor: int, callback: Callable[..., object], *arguments: object) -> None:
        self._readers[descriptor] = callback, arguments

    def add_writer(self, descriptor: int, callback: Callable[..., object], *arguments: object) -> None:
        self._writers[descriptor] = callback, arguments

    def remove_reader(self, descriptor: int) -> None:
        self._readers.pop(descriptor, None)

    def remove_writer(self, descriptor: int) -> None:
        self._writers.pop(descriptor, None)

    def turn(self, milliseconds: int) -> None:
        sides = (
            (dict(self._readers), self._readers, select.POLLIN),
            (dict(self._writers), self._writers, select.POLLOUT),
        )
        poll = select.poll()
        for descriptor in {*self._readers, *self._writers}:
            poll.register(descriptor, sum(event for asked, _, event in sides if descriptor in asked))
        for descriptor, events in poll.poll(milliseconds):
            for asked, current, event in sides:
                # An earlier callback may have closed the descriptor, and its number may be another's by now.
                watcher = asked.get(descriptor)
                if (
                    watcher
                    and events & (event | select.POLLHUP | select.POLLERR)
                    and current.get(descriptor) == watcher
                ):
                    watcher[0](*watcher[1])
