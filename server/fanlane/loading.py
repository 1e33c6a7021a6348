"""Shortens the start of fanlane's own processes, most of which goes on loading modules."""

import gc
import os

OWN_VARIABLE = "PYDANTIC_DISABLE_PLUGINS"
_OBJECTS_WHILE_LOADING = 250_000
"""More than any process makes as it loads. Those stay to its end, so a collection would only walk them."""


def begin() -> None:
    """A command that soon ends needs nothing more."""
    gc.set_threshold(_OBJECTS_WHILE_LOADING)
    # Looking for plugins reads every installed package, and one that was found would see all values, keys too.
    os.environ[OWN_VARIABLE] = "1"


def end(objects_per_collection: int) -> None:
    """From here on garbage is collected, and no collection looks at what has been loaded."""
    gc.freeze()
    gc.set_threshold(objects_per_collection)
