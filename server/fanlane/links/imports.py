"""Links through whole files, and through imports that do not say which names they bring."""

import posixpath
from collections.abc import Iterator

from fanlane.links.files import File
from fanlane.links.graph import Link, oriented
from fanlane.links.language import Language
from fanlane.links.lookup import Side
from fanlane.links.modules import target
from fanlane.links.outline import Definition, Use


def files(here: Side, there: Side, is_new: bool) -> Iterator[Link]:
    """An import needs the hunk that makes its file, and a file's removal needs that of its imports."""
    for file in here.files:
        for use in file.outline.uses:
            if use.kind != "module" or use.module is None or file.language is None:
                continue
            user = file.hunk_at(use.start)
            for found in here.modules.find(use.module, file.path, file.language):
                if not found.mover:
                    continue
                others = there.modules.find(use.module, file.twin.path or file.path, file.language)
                others = [each for each in others if each is found.twin or (each.mover and not each.twin.path)]
                if not others:
                    if needing := user or file.mover:
                        yield oriented(needing, found.mover, use.name, is_new)
                elif others[0] is not found.twin and others[0].mover and not is_new:
                    yield Link(found.mover, others[0].mover, use.name)  # Such as a.js, which a.ts replaces.
                elif file.twin.path and file.mover and use.module.up is not None:
                    yield oriented(file.mover, found.mover, use.name, is_new)  # The two move together.


def renames(new: Side) -> Iterator[Link]:
    """A renamed file goes with the hunks that mend its relative imports, or give its class or package the new name."""
    for file in new.files:
        old = file.twin
        if not (file.mover and old.path and file.language):
            continue
        stem = posixpath.splitext(posixpath.basename(file.path))[0]
        parts = [
            (file.hunk_at(use.start), use.name)
            for use in file.outline.uses
            if use.kind == "module" and use.module and target(use.module, file.path) != target(use.module, old.path)
            if any(it.module and target(it.module, old.path) == target(use.module, file.path) for it in _modules(old))
        ]
        if file.language.family == "java" and stem not in old.outline.exports:
            parts += ((file.hunk_at(each.start), stem) for each in file.outline.exports.get(stem, ()))
        if file.language.has_packages and file.outline.package != old.outline.package:
            parts.append((file.hunk_at(file.outline.package_start), "package"))
        for hunk, name in parts:
            if hunk:
                yield from (Link(hunk, file.mover, name), Link(file.mover, hunk, name))


def _modules(file: File) -> Iterator[Use]:
    return (use for use in file.outline.uses if use.kind == "module")


def wildcards(here: Side, is_new: bool) -> Iterator[Link]:
    """A name that a file has no definition of, and never used before, is taken to come from its new wildcards."""
    for file in here.files:
        if not (language := file.language) or not file.twin.path:
            continue
        opaque, others = _opaque(file), _opaque(file.twin)
        changed = [each for each in opaque if file.hunk_at(each.start)]
        for each in changed if not is_new else ():
            yield from _moved(file, each, others)
        known = {each.module for each in others}
        if not (changed := [each for each in changed if each.module not in known]):
            continue
        for use in file.outline.uses:
            user = file.hunk_at(use.start)
            if user and use.name not in file.twin.used and use.kind != "module":
                for each in _sources(here, file, language, use, changed, opaque):
                    yield oriented(user, file.hunk_at(each.start) or user, use.name, is_new)


def _moved(file: File, wildcard: Definition, others: list[Definition]) -> Iterator[Link]:
    adders = [file.twin.hunk_at(each.start) for each in others if each.module == wildcard.module]
    if adders and adders[0] and None not in adders:
        yield Link(file.hunk_at(wildcard.start) or adders[0], adders[0], wildcard.name)


def _opaque(file: File) -> list[Definition]:
    """In Rust, an import that is never named is of a trait, for its methods."""
    is_rust = file.language and file.language.family == "rust"
    return [
        *file.outline.wildcards,
        *(
            each
            for name, found in (file.outline.definitions.items() if is_rust else ())
            for each in found
            if each.module and (name == "_" or (name[0].isupper() and len(file.used.get(name, ())) <= 1))
        ),
    ]


def _sources(
    here: Side, file: File, language: Language, use: Use, changed: list[Definition], opaque: list[Definition]
) -> list[Definition]:
    """Those of the `changed` imports that a use may come from."""
    is_trait = [each for each in changed if each not in file.outline.wildcards]
    if use.kind != "name" and not (use.kind == "member" and use.receiver == ("std",)):
        if use.kind != "member" or use.name == "new":
            return []
        owners = {each.definition.owner for each in here.members.get((language.family, use.name), ())}
        return [each for each in is_trait if not owners or (each.module and each.module.parts[-1] in owners)]
    found = here.named(use.name, use, file, language, (use.start, use.start + 1))
    if any(each.file is file for each in found) or (language.family, use.name) in here.members:
        return []
    homes = [each.file for each in here.exports.get((language.family, use.name), ()) if each.file is not file]
    leads = {each: here.modules.find(each.module, file.path, language) if each.module else [] for each in opaque}
    if direct := [each for each in opaque if any(home in leads[each] for home in homes)]:
        return direct if all(each in changed for each in direct) else []
    if found and not language.has_preprocessor:
        return []
    return [
        each
        for each in changed
        if each not in is_trait and (not leads[each] or any(it.outline.wildcards for it in leads[each]))
    ]
