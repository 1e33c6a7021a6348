"""What the rules give."""

from typing import NamedTuple


class Link(NamedTuple):
    needing: str
    needed: str
    name: str = ""
    """Empty if the two are halves of one statement or block."""


def oriented(user: str, definer: str, name: str, is_new: bool) -> Link:
    """What is added needs its definition. The removal of a definition needs that of its uses."""
    return Link(user, definer, name) if is_new else Link(definer, user, name)
