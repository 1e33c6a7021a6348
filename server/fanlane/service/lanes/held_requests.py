"""Which held requests the user has been shown. A bare "yes" counts only for one of those.

A view that redraws itself leaves no mark, as the lane could swap its request while the user types.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fanlane.model.lane import Lane
from fanlane.model.network import HeldRequest


def mark_shown(lanes: Iterable[Lane]) -> None:
    for lane in lanes:
        if lane.question and lane.question.request:
            with suppress(OSError):  # Its broker has ended, or an approval will have to name it.
                _mark(lane.question.request).touch()


def was_shown(request: HeldRequest) -> bool:
    return _mark(request).exists()


def _mark(request: HeldRequest) -> Path:
    return request.file.with_suffix(".shown")
