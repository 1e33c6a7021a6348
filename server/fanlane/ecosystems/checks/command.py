"""Finds each suite of a project, and joins their commands."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fanlane.ecosystems.checks.folder import Folder, Readiness, Suite, each_of
from fanlane.ecosystems.checks.go import go_suite
from fanlane.ecosystems.checks.javascript import javascript_suite
from fanlane.ecosystems.checks.jvm import jvm_suite
from fanlane.ecosystems.checks.native import native_suite
from fanlane.ecosystems.checks.python import PROJECT_MARKS, python_suite
from fanlane.ecosystems.checks.rust import rust_suite
from fanlane.ecosystems.table import GO, JAVASCRIPT, JVM, NATIVE, PACKAGE_FOLDERS, PYTHON, RUST, Ecosystem

_DETECTORS: tuple[tuple[Ecosystem, Callable[[Folder], Suite | None]], ...] = (
    (RUST, rust_suite),
    (GO, go_suite),
    (JVM, jvm_suite),
    (PYTHON, python_suite),
    (JAVASCRIPT, javascript_suite),
    (NATIVE, native_suite),
)
_DEEPEST = 3
_MOST_FOLDERS = 200
_NOT_THE_PRODUCT = re.compile(
    r"[._].*|\{\{.*|(?:example|sample|demo|doc|template|fixture|benchmark|test|subproject|extern|external)s?"
    r"|bench|benches|fuzz|e2e|testdata|third[_-]?party|3rdparty|vendored|contrib",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Found:
    folder: str
    ecosystem: Ecosystem
    suite: Suite

    def is_above(self, folder: str) -> bool:
        return folder != self.folder and (not self.folder or folder.startswith(f"{self.folder}/"))

    def covers(self, folder: str, ecosystem: Ecosystem) -> bool:
        inside = folder.removeprefix(f"{self.folder}/")
        return ecosystem is self.ecosystem and self.is_above(folder) and self.suite.covers(inside)


def detect_command(start: Folder) -> str | None:
    """`None` if there is no sign of tests. Every suite that can run is in it, and goes on after another has failed."""
    chosen: list[_Found] = []
    others: list[_Found] = []
    for name in package_folders(start):
        folder = start.below(name) if name else start
        for ecosystem, detect in _DETECTORS:
            if any(each.covers(name, ecosystem) for each in chosen) or not (suite := detect(folder)):
                continue
            # Inside a project, a package that was never set up is most likely someone else's.
            least = Readiness.SET_UP if any(each.is_above(name) for each in chosen) else Readiness.RUNS
            (chosen if suite.readiness >= least else others).append(_Found(name, ecosystem, suite))
    if not chosen and others:
        chosen = [max(others, key=lambda each: (not each.folder, each.suite.readiness))]
    commands = [
        f"cd {shlex.quote(each.folder if each.folder[0].isalnum() else './' + each.folder)} && {each.suite.command}"
        if each.folder
        else each.suite.command
        for each in chosen
    ]
    return each_of(commands) if commands else None


def package_folders(start: Folder) -> Iterator[str]:
    """Each folder comes before those below it."""
    manifests = {name for ecosystem, _ in _DETECTORS for name in ecosystem.manifests}
    found = {""}
    for path in start.ending(*(f"/{name}" for name in manifests.union(PROJECT_MARKS))):
        folder = path.rpartition("/")[0]
        parts = folder.split("/")
        if len(parts) <= _DEEPEST and not any(map(_is_foreign, parts)):
            found.add(folder)
    yield from sorted(found, key=lambda folder: (bool(folder), folder.count("/"), folder))[:_MOST_FOLDERS]


def _is_foreign(name: str) -> bool:
    return name in PACKAGE_FOLDERS or bool(_NOT_THE_PRODUCT.fullmatch(name))
