"""Lists of names, short enough for one line."""

from collections.abc import Sequence

from fanlane.model.text import one_line, shown_path


def listed(names: Sequence[str], most: int = 2) -> str:
    shown = [one_line(name, 70) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))


def not_built(paths: Sequence[str]) -> str:
    return f"the check does not build or test {listed([shown_path(path) for path in paths])}"
