"""Takes agents' names out of what a referee reads, so that it cannot favour a maker."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from fanlane.agents.catalogue import BUILT_IN
from fanlane.compare.lines import is_code, text_of
from fanlane.keep.patch import patch
from fanlane.model.files import Blobs, Change
from fanlane.model.lane import LaneSpec

_MAKERS = ("anthropic", "openai", "chatgpt", "gpt", "opus", "sonnet", "haiku")
_IN_ITS_PLACE = "anon"
_PROSE = (".md", ".rst", ".adoc")


class Anonymity:
    def __init__(self, specs: Iterable[LaneSpec], task: str, changes: Iterable[Change], blobs: Blobs) -> None:
        """A name that the task or the changed files had already is the project's word, which code may depend on."""
        agents = [each for each in specs if each.installed and each.agent != "command"]
        names = {*BUILT_IN, *(each.agent for each in agents), *(each.model for each in agents if each.model)}
        known = "\n".join([task, *(f"{each.path}\n{text_of(each.old, blobs)}" for each in set(changes) if each.old)])
        self._in_code = _any_of(name for name in names if not _any_of([name]).search(known))
        self._in_prose, self._blobs = _any_of([*names, *_MAKERS]), blobs

    def text(self, text: str) -> str:
        return self._in_prose.sub(_IN_ITS_PLACE, text)

    def patch(self, changes: Sequence[Change]) -> Iterator[bytes]:
        """Only added lines and the paths of new files change, so it applies as the lane's own would."""
        for change in sorted(changes, key=lambda change: change.path):
            is_prose = change.path.endswith(_PROSE)
            path = (self._in_prose if is_prose else self._in_code).sub(_IN_ITS_PLACE, change.path)
            for chunk in patch([change if change.old else replace(change, path=path)], self._blobs):
                yield self._hunks(chunk, is_prose) if chunk.startswith(b"@@ ") else chunk

    def _hunks(self, hunks: bytes, is_prose: bool) -> bytes:
        def hidden(line: str) -> str:
            return (self._in_code if is_code(line[1:]) and not is_prose else self._in_prose).sub(_IN_ITS_PLACE, line)

        lines = hunks.decode(errors="surrogateescape").split("\n")
        return "\n".join(hidden(each) if each[:1] == "+" else each for each in lines).encode(errors="surrogateescape")


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    """Whole words in any case, where `_` and `-` part words."""
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![A-Za-z0-9])(?i:{choices})(?![a-z0-9])")
