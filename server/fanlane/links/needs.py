"""Puts the rules together for one lane."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from fanlane.links import definitions, imports, names
from fanlane.links.calls import calls
from fanlane.links.files import File
from fanlane.links.graph import Link
from fanlane.links.halves import halves
from fanlane.links.language import Language
from fanlane.links.languages import language_of
from fanlane.links.lookup import Side
from fanlane.links.outline import Outline
from fanlane.links.reading import read
from fanlane.links.sources import Source
from fanlane.model.links import Need

type Parse = Callable[[Language, str, str], Outline | None]


@dataclass(frozen=True)
class LaneLinks:
    needs: Mapping[str, tuple[Need, ...]]
    scopes: Mapping[str, str]


def link(sources: Sequence[Source], parse: Parse = read) -> LaneLinks:
    pairs = [_files(source, parse) for source in sources]
    found = defaultdict[str, dict[str, dict[str, None]]](dict)
    for needing, needed, name in _links(Side([old for old, _ in pairs]), Side([new for _, new in pairs])):
        if needing != needed:
            # Callers look for a name in the text of hunks, so it loses the marks that kept it apart here.
            found[needing].setdefault(needed, {})[name.removesuffix("()").removeprefix("__future__.")] = None
    needs = {
        hunk: tuple(Need(other, tuple(filter(None, words))) for other, words in needed.items())
        for hunk, needed in found.items()
    }
    scopes = {
        hunk: title
        for old, new in pairs
        if old.path and new.path
        for index, hunk in enumerate(new.hunks)
        if (title := (new if new.text[new.starts[index] : new.ends[index]].strip() else old).title(index))
    }
    return LaneLinks(needs, scopes)


def _files(source: Source, parse: Parse) -> tuple[File, File]:
    """Both versions have an outline, or neither: against an empty one, every name would seem new."""
    versions = source.old, source.new
    languages = [language_of(each.path or source.old.path or source.new.path or "") for each in versions]
    outlines = [
        parse(language, each.path or "", each.text) if language and each.text is not None else None
        for each, language in zip(versions, languages, strict=True)
    ]
    old, new = (
        File(each, source.mover, language, outline if all(outlines) else None)
        for each, language, outline in zip(versions, languages, outlines, strict=True)
    )
    old.twin, new.twin = new, old
    return old, new


def _links(old: Side, new: Side) -> Iterator[Link]:
    for here, there, is_new in ((new, old, True), (old, new, False)):
        yield from names.Names(here, there, is_new).links()
        yield from imports.files(here, there, is_new)
        yield from imports.wildcards(here, is_new)
        yield from calls(here, there, is_new)
        yield from definitions.unused(here, is_new)
        yield from definitions.retyped(here, is_new)
    yield from definitions.moves(old, new)
    yield from imports.renames(new)
    for file in new.files:
        yield from halves(file)
