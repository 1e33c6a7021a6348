"""Links hunks that are only whole together. A diff has no context, so a `try:` and its `except` can be two hunks.

The lines between two hunks are in both versions. If they are nested differently in the two, the hunk above has opened
or closed something, and the work is not done until the versions agree again.
"""

from collections.abc import Iterator
from itertools import pairwise

from fanlane.links.files import File
from fanlane.links.graph import Link


def halves(new: File) -> Iterator[Link]:
    old, run, before = new.twin, list[tuple[str, bool]](), 0
    is_indented = new.language is not None and new.language.is_indented
    for index, hunk in enumerate(new.hunks):
        after = new.depth(new.ends[index]) - old.depth(old.ends[index])
        if index + 1 < len(new.hunks) and new.depth(new.starts[index + 1]) == old.depth(old.starts[index + 1]):
            after = 0
        # A hunk that is merely inside needs the others, but they do not need it, unless its indentation is its nesting.
        run.append((hunk, after != before or is_indented))
        before = after
        if not after:
            parts = [each for each, is_part in run if is_part]
            for one, other in pairwise(parts):
                yield from (Link(one, other), Link(other, one))
            yield from (Link(each, parts[0]) for each, is_part in run if parts and not is_part)
            run = []
