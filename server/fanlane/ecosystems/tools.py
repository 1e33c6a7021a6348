"""Which tools a project uses, and what the user's machine has for them."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from fnmatch import translate
from pathlib import Path

from fanlane.ecosystems.places import home_of, read_text, tool_path
from fanlane.ecosystems.table import ECOSYSTEMS, PYTHON, Cache, Ecosystem

_MOST_MANIFESTS = 100
# An editor's debugger loads a file of its own this way. No sandbox has that, and no Node would start.
_LOADS_A_FILE = re.compile(r"(?:^|\s)(?:-r|--require|--import|--(?:experimental-)?loader)[ =]+\W*(?:file:)?/")


class Tools:
    def __init__(self, paths: Collection[str], read: Callable[[str], str], environments: Collection[Path]) -> None:
        """`paths` are the project's files, and `environments` its Python environments."""
        names = {path.rpartition("/")[2] for path in paths}
        # One pattern goes over all the names, as a project may have very many, and few of them match.
        matching = list(filter(_dependency_files(*ECOSYSTEMS).match, names))
        listing = {each.name: set(filter(_dependency_files(each).match, matching)) for each in ECOSYSTEMS}
        self.ecosystems = [each for each in ECOSYSTEMS if listing[each.name] or (each is PYTHON and environments)]
        self._names = "\n".join(names)
        self._texts = {}
        for each in self.ecosystems:
            # A lock file names every package that any dependency could use.
            found = {name for name in listing[each.name] if each.is_manifest(name) or name.endswith(".txt")}
            manifests = sorted((path for path in paths if path.rpartition("/")[2] in found), key=len)
            settings = (read_text(folder / "pyvenv.cfg") for folder in environments if each is PYTHON)
            self._texts[each.name] = "\n".join([*map(read, manifests[:_MOST_MANIFESTS]), *settings])

    def package_caches(self) -> list[Cache]:
        return self._used(lambda each: each.package_caches)

    def build_caches(self) -> list[Cache]:
        return self._used(lambda each: each.build_caches)

    def _used(self, caches: Callable[[Ecosystem], tuple[Cache, ...]]) -> list[Cache]:
        return list(
            dict.fromkeys(
                cache
                for each in self.ecosystems
                for cache in caches(each)
                if any(re.search(cache.sign, text, re.MULTILINE) for text in (self._texts[each.name], self._names))
            )
        )


def users_folder(cache: Cache, environ: Mapping[str, str]) -> Path:
    configured = ""
    if cache.setting:
        file, pattern = cache.setting
        if found := re.search(pattern, read_text(tool_path(environ, file)), re.MULTILINE):
            configured = re.sub(r"^\$\{(user\.home|HOME)\}", "~", found[found.lastindex or 0])
    return tool_path({**environ, "CONFIGURED": configured}, *cache.locations)


def usual_folder(cache: Cache, environ: Mapping[str, str]) -> Path:
    """Where the tool looks in a sandbox, which has no variable that moves a base folder."""
    return tool_path({"HOME": str(home_of(environ))}, cache.locations[-1])


def named_variables(environ: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for each in ECOSYSTEMS:
        lines = read_text(tool_path(environ, *each.variables_file)).splitlines() if each.variables_file else []
        written = {name: value for name, _, value in (line.partition("=") for line in lines)}
        for name in each.variables:
            value = environ.get(name) or written.get(name)
            if value and "\0" not in value and not (name == "NODE_OPTIONS" and _LOADS_A_FILE.search(value)):
                yield name, value


def _dependency_files(*ecosystems: Ecosystem) -> re.Pattern[str]:
    """Matches the names of their manifests, lock files and lists of requirements."""
    return re.compile(
        "|".join(translate(name) for each in ecosystems for name in (*each.manifests, *each.requirements))
    )
