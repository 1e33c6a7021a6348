"""What a run does to spend less than all its lanes could."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Spending:
    at_once: int | None = None
    """With a number, lanes start in turn, this many at a time, until one has real evidence."""
    order: tuple[str, ...] = ()
    """The lanes in the order in which they then start."""
    retry: bool = False
    """A lane that breaks tests gets its failures back, once."""
    total_budget: float | None = None
    """In USD, for all lanes and all their turns."""
    discarded: float = 0.0
    """What the lanes that have been discarded had spent."""
