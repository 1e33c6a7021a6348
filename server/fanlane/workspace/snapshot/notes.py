"""Words a note about a number of paths."""

from collections.abc import Collection

from fanlane.model.text import shown_path

_SHOWN, _LONGEST = 5, 120


def listed(what: str, paths: Collection[str]) -> str:
    names = [shown_path(path if len(path) <= _LONGEST else f"{path[:_LONGEST]}…") for path in sorted(paths)[:_SHOWN]]
    more = f" and {len(paths) - _SHOWN:,} more" if len(paths) > _SHOWN else ""
    return f"{what}: {', '.join(names)}{more}."
