"""Makes a check command name all its tests, or run only some of them.

The command is the user's, and may reach its runner through make, tox or a package's script. So it is left as it is,
and the runners are reached through their environment, by the files of reports/hooks.
"""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from fanlane.compare.execution import REPORTS
from fanlane.compare.reports.report import Case

_LONGEST_SELECTION = 60_000
"""Linux takes 128 KiB in one variable."""
_HOOKS = {"sitecustomize.py": "python/", "node.cjs": "", "program.sh": "", "init.gradle": ""}
_GRADLE = re.compile(r"(?:^|[;&|(])\s*(?:\w+=\S*\s+)*(?:sh\s+)?(?:[\w./-]*/)?gradlew?(?=\s)")

type _Selectors = Collection[tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class Invocation:
    command: str
    env: Mapping[str, str]


def whole(command: str) -> Invocation:
    """The command with what makes runners name every test, and go on after a failure."""
    return _invocation(command, "")


def narrowed(command: str, tests: Collection[Case]) -> Invocation | None:
    """Runs at least these tests, under the same names. `None` if this runner cannot be told which to run.

    The tests are cases of a report of this command. Tests that are left out may be reported as skipped.
    """
    selectors: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for test in tests:
        if test.runner is None or not test.selector:
            return None
        selectors[test.runner].add(test.selector)
    chosen = {runner: sorted(each) for runner, each in sorted(selectors.items())}
    hooked = {runner: chosen.pop(runner) for runner in _READ_JSON if runner in chosen}
    steps = [_STEPS[runner](each) if runner in _STEPS else None for runner, each in chosen.items()]
    if hooked:
        steps.append(_written("selected.json", json.dumps(hooked)))
    if not steps or None in steps:
        return None
    script = "".join(filter(None, steps))
    return _invocation(command, script) if len(script.encode()) <= _LONGEST_SELECTION else None


def _invocation(command: str, selection: str) -> Invocation:
    if re.search(r"\b(?:mvn|gradle)w?\b", command):
        selection += "fanlane_jvm=yes\n"
    command = _GRADLE.sub(r'\g<0> --continue --init-script "$FANLANE_REPORTS/hooks/init.gradle"', command)
    script = f"{_laying_hooks()}{selection}{_hook('before.sh')}"
    env = {"CI": "1", "NO_COLOR": "1", "FANLANE_REPORTS": REPORTS, "FANLANE_BEFORE": script}
    return Invocation(f'eval "$FANLANE_BEFORE"; ( {command}\n)', env)


@cache
def _laying_hooks() -> str:
    start = 'unset FANLANE_BEFORE\nfanlane_hooks=$FANLANE_REPORTS/hooks\nmkdir -p "$fanlane_hooks/python"\n'
    return start + "".join(_written(folder + name, _hook(name)) for name, folder in _HOOKS.items())


@cache
def _hook(name: str) -> str:
    return (files("fanlane.compare.reports") / "hooks" / name).read_text(encoding="utf-8")


def _written(name: str, text: str) -> str:
    return f"printf '%s\\n' {shlex.quote(text)} >\"$fanlane_hooks/{name}\"\n"


def _pytest(selectors: _Selectors) -> str | None:
    """A test's id as an argument would stop pytest if the test is missing. `-k` does not."""
    modules, terms = set(), set()
    for file, test in selectors:
        module = file.rpartition("/")[2]
        if not re.fullmatch(r"[\w.+-]+\.\w+", module):
            return None
        modules.add(module)
        # Any start of a name matches it, so the name is cut where it leaves the alphabet of `-k`.
        start = re.split(r"[^\w.:+\[\]-]", test)[0]
        terms.add(module if start in ("", "and", "or", "not") else f"({module} and {start})")
    if len(terms) > 300:  # pytest compiles the expression, and each `or` is a level of recursion.
        terms = modules
    options = shlex.join(["-k", " or ".join(sorted(terms)), "-o", f"python_files={' '.join(sorted(modules))}"])
    return f"fanlane_pytest={shlex.quote(options)}\n"


def _go(selectors: _Selectors) -> str | None:
    packages = sorted({package for package, _ in selectors})
    tests = sorted({test.partition("/")[0] for _, test in selectors})
    if not _all_match(r"\w[\w./~+-]*", packages) or not _all_match(r"\w+", tests):
        return None
    # A package that is missing stops go test, but a pattern that matches nothing does not.
    return _written("selected.go", f"^({'|'.join(tests)})$\n{' '.join(f'{package}/...' for package in packages)}")


def _cargo(selectors: _Selectors) -> str | None:
    targets: defaultdict[str, list[str]] = defaultdict(list)
    for target, test in selectors:
        if not re.fullmatch(r"--[\w=?]+ \w[\w:#<>,&'./-]*", f"{target} {test}"):
            return None
        targets[target].append(test)
    if "--tests" in targets:  # It includes the others, and a test that ran twice would get a second name.
        tests = [test for target in list(targets) if target != "--doc" for test in targets.pop(target)]
        targets["--tests"] = tests
    return _written("selected.cargo", "\n".join(" ".join([target, *tests]) for target, tests in targets.items()))


def _ctest(selectors: _Selectors) -> str | None:
    names = [re.sub(r"[\\^$.*+?()\[\]|]", r"\\\g<0>", name) for name, *_ in selectors]
    pattern = f"^({'|'.join(names)})$"
    # CMake's regular expressions have a fixed size.
    return _written("selected.ctest", pattern) if pattern.isprintable() and len(pattern) < 10_000 else None


def _maven(selectors: _Selectors) -> str | None:
    if (tests := _jvm_tests(selectors, "#")) is None:
        return None
    options = f"-Dtest={','.join(tests)} -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false"
    return f"fanlane_maven={shlex.quote(options)}\n"


def _gradle(selectors: _Selectors) -> str | None:
    tests = _jvm_tests(selectors, ".")
    return None if tests is None else _written("selected.gradle", "\n".join(tests))


def _jvm_tests(selectors: _Selectors, separator: str) -> list[str] | None:
    """A test with parameters or a display name is selected by its class."""
    if not _all_match(r"(?:\w+\.)*[A-Z]\w*(?:\$\w+)*", [owner for owner, _ in selectors]):
        return None
    special = ("classMethod", "initializationError")
    classes = {owner for owner, test in selectors if test in special or not re.fullmatch(r"[a-z]\w*(?:\(\))?", test)}
    methods = {owner + separator + test.removesuffix("()") for owner, test in selectors if owner not in classes}
    return sorted(classes | methods)


def _all_match(pattern: str, words: Collection[str]) -> bool:
    return all(re.fullmatch(pattern, word) for word in words)


_READ_JSON = ("unittest", "jest", "vitest", "mocha", "node")
_STEPS: dict[str, Callable[[_Selectors], str | None]] = {
    "pytest": _pytest,
    "go": _go,
    "cargo": _cargo,
    "ctest": _ctest,
    "maven": _maven,
    "gradle": _gradle,
}
