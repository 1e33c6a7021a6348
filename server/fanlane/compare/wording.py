"""Lists of names, short enough for one line."""

import re
from collections.abc import Sequence

from fanlane.model.text import one_line, shown_path

_FOLDERS = re.compile(r"^[^\s:]*/(?=[^\s:/]+(?: > |::))")


def listed(names: Sequence[str], most: int = 2) -> str:
    whole = [one_line(name, 500) for name in names[:most]]
    short = [_shortened(name) for name in whole]
    shown = short if len(set(short)) == len(short) else whole
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))


def _shortened(name: str) -> str:
    """A test's name starts with its file, and it is the end that tells it from its neighbours."""
    name = name if len(name) <= 70 else _FOLDERS.sub("", name)
    return name if len(name) <= 70 else f"{name[:20]}…{name[-49:]}"


def not_built(paths: Sequence[str]) -> str:
    return f"the check does not build or test {listed([shown_path(path) for path in paths])}"
