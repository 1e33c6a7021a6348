"""Finds each test runner's results in a command's output."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from fanlane.compare.reports.cargo import read_cargo
from fanlane.compare.reports.go import read_go
from fanlane.compare.reports.javascript import read_jest, read_mocha, read_node_spec, read_node_tap, read_vitest
from fanlane.compare.reports.maven import read_maven
from fanlane.compare.reports.native import read_ctest, read_meson
from fanlane.compare.reports.python import read_pytest, read_unittest
from fanlane.compare.reports.report import Report, Runner, within

_MOST_READ = 8 << 20
_MOST_LINES = 200_000
_LONGEST_LINE = 1000
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][0-9A-Z])|\x0f")
_READERS: tuple[tuple[Runner, Callable[[Sequence[str]], Report | None]], ...] = (
    ("pytest", read_pytest),
    ("unittest", read_unittest),
    ("jest", read_jest),
    ("vitest", read_vitest),
    ("mocha", read_mocha),
    ("node", read_node_tap),
    ("node", read_node_spec),
    ("go", read_go),
    ("cargo", read_cargo),
    ("ctest", read_ctest),
    ("meson", read_meson),
    ("maven", read_maven),
)

_FOLDER = "fanlane: in the folder "
"""hooks/before.sh prints this at each `cd` of the command."""
# pnpm, Turborepo and Yarn put the package before each of its lines.
_PREFIX = re.compile(r"(?:([\w@.][\w@./-]*)[ :]test[\w:-]*|(?:➤ YN0000: )?\[([\w@./-]+)\]):(?: |$)")
# npm and Yarn 1 name it once, and so does pnpm when it runs one package at a time.
_HEADING = re.compile(r"> (@?[\w./-]+)(?:@\S* [\w:-]+(?: /.*)?|(?=\nyarn run v))")
_SCRIPT_RUNNERS = ("jest", "vitest", "mocha", "node")


def plain_lines(output: bytes) -> list[str]:
    """The end of the output as a terminal would leave it, without colour."""
    text = _ESCAPE.sub("", output[-_MOST_READ:].decode(errors="replace"))
    return [line.rstrip().rpartition("\r")[2][:_LONGEST_LINE] for line in text.rsplit("\n", _MOST_LINES)[-_MOST_LINES:]]


def read_printed(lines: Sequence[str]) -> list[tuple[Runner, Report]]:
    """A report for each runner in each folder and package."""
    reports: list[tuple[Runner, Report]] = []
    for folder, said in _by_folder(lines).items():
        packages = _by_package(said)
        for runner, reader in _READERS:
            for package, part in packages.items() if runner in _SCRIPT_RUNNERS else [("", said)]:
                if found := reader(part):
                    # Go's names start with their module.
                    reports.append((runner, found if runner == "go" else within(folder, within(package, found))))
    return reports


def _by_folder(lines: Sequence[str]) -> dict[str, list[str]]:
    folders, folder = defaultdict(list), ""
    for line in lines:
        if line.startswith(_FOLDER):
            folder = line.removeprefix(_FOLDER).removeprefix(".").strip("/")
        else:
            folders[folder].append(line)
    return folders


def _by_package(lines: Sequence[str]) -> dict[str, list[str]]:
    following = [*lines[1:], ""]
    headings = [
        _HEADING.match(f"{line}\n{after}") if line.startswith("> ") else None
        for line, after in zip(lines, following, strict=True)
    ]
    are_several = len({heading[1] for heading in headings if heading}) > 1
    packages, package = defaultdict(list), ""
    for line, heading in zip(lines, headings, strict=True):
        if heading and are_several:
            package = heading[1]
        elif prefix := _PREFIX.match(line):
            packages[(prefix[1] or prefix[2]).removeprefix(".")].append(line[prefix.end() :])
        else:
            packages[package].append(line)
    return packages
