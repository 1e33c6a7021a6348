"""What this machine has of the parts that browser lanes and previews need. No other run needs them."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fanlane.browser import parts
from fanlane.model.errors import FanlaneError, NextStep
from fanlane.service.context import Context


@dataclass(frozen=True)
class BrowserState:
    usable: bool
    detail: str
    ways: tuple[NextStep, ...] = ()


def browser_state(context: Context) -> BrowserState:
    """Names all that is missing at once."""
    if sys.platform == "darwin":
        return BrowserState(False, "They need Linux.")
    environ, folder = context.environ, context.home.browser
    searches: tuple[Callable[[], object], ...] = (
        partial(parts.find_programs, environ, folder),
        partial(parts.find_browsers_node, environ, folder),
        partial(parts.find_modules, folder),
    )
    missing = []
    for search in searches:
        try:
            search()
        except FanlaneError as error:
            missing.append(error)
    if missing:
        # The first ends with a command, which nothing should follow.
        detail = " ".join(str(each) for each in reversed(missing))
        return BrowserState(False, detail, tuple(way for each in missing for way in each.ways))
    return BrowserState(True, f"They use {parts.find_programs(environ, folder)[0]}.")
