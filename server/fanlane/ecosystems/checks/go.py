"""go test. `./...` stops at each module below, so every module is a suite of its own."""

import os
import re

from fanlane.ecosystems.checks.folder import Folder, Suite, readiness
from fanlane.ecosystems.table import GO
from fanlane.ecosystems.tools import users_folder

_REQUIRED = re.compile(r"^(?:require)?[ \t]+(\S+) (v\S+)[ \t\r]*$", re.MULTILINE)
_REPLACED = re.compile(r"^(?:replace)?[ \t]+(\S+)(?: v\S+)? =>", re.MULTILINE)


def go_suite(folder: Folder) -> Suite | None:
    if not folder.is_package(GO):
        return None
    modules = tuple(path.removesuffix("go.mod") for path in folder.ending("/go.mod"))
    if all(path.startswith(modules) for path in folder.ending("_test.go")):
        return None
    found = readiness(has_tools=folder.program("go"), is_set_up=_has_dependencies(folder))
    return Suite("go test -v ./...", found, lambda module: False)


def _has_dependencies(folder: Folder) -> bool:
    manifest, cache = folder.text("go.mod"), users_folder(GO.package_caches[0], folder.environ)
    replaced = set(_REPLACED.findall(manifest))
    needed = (f"{module}@{version}" for module, version in _REQUIRED.findall(manifest) if module not in replaced)
    # The cache spells a capital as ! and the small letter.
    spelled = (re.sub("[A-Z]", lambda capital: "!" + capital[0].lower(), each) for each in needed)
    return os.path.isdir(folder.path / "vendor") or all(os.path.isdir(cache / each) for each in spelled)
