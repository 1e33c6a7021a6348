"""Which of a lane's files an import means. No project's settings are read, so a path is matched by its end."""

import posixpath
import sys
from collections import defaultdict
from collections.abc import Mapping

from fanlane.links.language import Language
from fanlane.links.languages import language_of
from fanlane.links.outline import Module

type Parts = tuple[str, ...]


def _folder(path: str) -> Parts:
    return tuple(path.split("/")[:-1])


def target(module: Module, importer: str) -> Parts | None:
    """Where a relative import leads, from the project's root."""
    folder = _folder(importer)
    return None if module.up is None else (*folder[: max(len(folder) - module.up, 0)], *module.parts)


def _spellings(path: str) -> set[Parts]:
    folder, name, language = _folder(path), posixpath.basename(path), language_of(path)
    if language is None or language.has_preprocessor:
        return {(*folder, name)}
    stem = posixpath.splitext(name)[0].removesuffix(".d")
    if language.family == "go":
        return {folder}
    return {(*folder, stem), *([folder] if stem in language.index_files else [])}


class Modules[T]:
    def __init__(self, files: Mapping[str, T]) -> None:
        self._files = files
        self._by_last: defaultdict[Parts, list[tuple[Parts, str]]] = defaultdict(list)
        for path in files:
            for parts in _spellings(path):
                self._by_last[parts[-1:]].append((parts, path))

    def find(self, module: Module, importer: str, language: Language) -> list[T]:
        wanted = target(module, importer)
        last = (module.parts if wanted is None else wanted)[-1:]
        paths = []
        for parts, path in self._by_last.get(last, ()):
            other = language_of(path)
            is_importable = other.family == language.family if other else language.family in ("javascript", "c")
            if is_importable and (_ends_alike(module, parts, language) if wanted is None else parts == wanted):
                paths.append(path)
        if language.family == "go":
            return [self._files[path] for path in paths]
        nearness = {path: len(posixpath.commonprefix([_folder(path), _folder(importer)])) for path in paths}
        return [self._files[path] for path in paths if nearness[path] == max(nearness.values())]


def _ends_alike(module: Module, parts: Parts, language: Language) -> bool:
    if not module.parts:
        return False
    if language.family == "go":
        return len(module.parts) > len(parts) and module.parts[-len(parts) :] == parts
    if language.family == "python" and module.parts[0] in sys.stdlib_module_names:
        return parts == module.parts
    if language.family == "javascript" and not module.is_own and len(module.parts) == 1:
        return False  # A package, though a file may have its name.
    return parts[-len(module.parts) :] == module.parts and (module.is_own or language.family != "rust")


def may_pass_on(module: Module, path: str, language: Language, package: str) -> bool:
    """Whether a module whose names are not all known could export one that the file at `path` defines."""
    if language.family == "go":  # The package at a module's root has no folder to match.
        return len(module.parts) > 1 and package.endswith(f":{module.parts[-1].removeprefix('go-')}")
    if language.family == "java":
        return False
    if module.up is not None or module.is_own:
        return True
    first = module.parts[1] if module.parts[1:] and module.parts[0].startswith("@") else "".join(module.parts[:1])
    return first in _folder(path) and not (language.family == "python" and first in sys.stdlib_module_names)
