"""CMake, Meson and make. The first two are configured as the user's own build folder is."""

import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path

from fanlane.ecosystems.checks.folder import Folder, Readiness, Suite, readiness
from fanlane.ecosystems.checks.make import make_target
from fanlane.ecosystems.places import read_text
from fanlane.ecosystems.table import ECOSYSTEMS, NATIVE

_ENABLES_TESTS = re.compile(r"^[ \t]*(?:enable_testing\s*\(|include\s*\(\s*CTest\b)", re.IGNORECASE | re.MULTILINE)
_OPTION = re.compile(r'\b(?:cmake_dependent_)?option\s*\(\s*(\w+)\s+(?:"[^"]*"\s*)?([^\s)]*)', re.IGNORECASE)
_CACHED = re.compile(r'\bset\s*\(\s*(\w+)\s+"?([^\s")]*)"?\s+CACHE\b', re.IGNORECASE)
_ENTRY = re.compile(r"^(\w+):(\w+)=(.*)$", re.MULTILINE)
_BUILDS_TESTS = re.compile(
    r"(?:\w+_)?(?:(?:BUILD|ENABLE|WITH)_?(?:UNIT_?)?TEST(?:S|ING)?)|[a-z0-9]+_TESTS?|tests?", re.I
)
_OF_CMAKE = re.compile(
    r"CMAKE_(?:BUILD_TYPE|PREFIX_PATH|TOOLCHAIN_FILE|POLICY_VERSION_MINIMUM|(?:C|CXX)_(?:FLAGS|STANDARD|COMPILER))"
)
_PRIVATE = re.compile(r"KEY|TOKEN|SECRET|PASS|AUTH|CREDENTIAL", re.IGNORECASE)
_OFF = ("", "0", "OFF", "NO", "N", "FALSE")


def native_suite(folder: Folder) -> Suite | None:
    suites = [suite for detect in (_cmake, _meson, _make) if (suite := detect(folder))]
    best = max(suites, key=lambda suite: suite.readiness, default=None)
    # Beside another ecosystem's manifest, these files most likely serve that one's build.
    serves = any(folder.is_package(each) for each in ECOSYSTEMS if each is not NATIVE and each.compiles)
    if best and best.readiness == Readiness.RUNS and (serves or folder.has("setup.py", "binding.gyp")):
        return Suite(best.command, Readiness.GUESS)
    return best


def _make(folder: Folder) -> Suite | None:
    has_sources = bool(folder.ending(*NATIVE.sources))
    target = next((name for name in ("test", "check")[: 1 + has_sources] if make_target(folder, name)), None)
    if target is None:
        return None
    others = {name for each in ECOSYSTEMS if each is not NATIVE for name in each.manifests}
    is_own = has_sources and not folder.has(*others) and folder.program("make")
    return Suite(f"make {target}", Readiness.RUNS if is_own else Readiness.GUESS)


def _cmake(folder: Folder) -> Suite | None:
    if not folder.has("CMakeLists.txt"):
        return None
    names = sorted(folder.ending("CMakeLists.txt", ".cmake"), key=lambda name: name.count("/"))
    texts = dict(zip(names, folder.texts(names), strict=False))
    enabling = next((name for name, text in texts.items() if _ENABLES_TESTS.search(text)), None)
    if enabling is None or not re.search(r"\bproject\s*\(", texts["CMakeLists.txt"], re.IGNORECASE):
        return None
    home = f"CMAKE_HOME_DIRECTORY:INTERNAL={folder.path}\n"
    users = _users_build(folder, "CMakeCache.txt", lambda text: home in text)
    build = _build_folder(folder, users)
    options = _cmake_options(texts, users)
    steps = [shlex.join(["cmake", "-B", build, *options]), f'cmake --build {shlex.quote(build)} -j "$(nproc)"']
    if any(re.search(r"add_executable\s*\([^)]*EXCLUDE_FROM_ALL", text) for text in texts.values()) and any(
        re.search(r"add_custom_target\s*\(\s*check\s[^)]*CTEST", text, re.IGNORECASE) for text in texts.values()
    ):
        steps.append(f"{steps[1]} --target check")  # Only this target builds the tests.
    else:
        inside = os.path.dirname(enabling) if enabling.endswith("/CMakeLists.txt") else ""
        steps.append(f"ctest --test-dir {shlex.quote(os.path.join(build, inside).rstrip('/'))}")
    return Suite(" && ".join(steps), readiness(has_tools=folder.program("cmake"), is_set_up=users))


def _cmake_options(texts: dict[str, str], users: Path | None) -> list[str]:
    """What the user chose otherwise than the project would."""
    everything = "\n".join(texts.values())
    defaults = {"BUILD_TESTING": "ON"} | dict(_CACHED.findall(everything)) | dict(_OPTION.findall(everything))
    entries = _ENTRY.findall(read_text(users / "CMakeCache.txt")) if users else []
    chosen, generator = {}, []
    for name, kind, value in entries:
        default = defaults.get(name)
        if name == "CMAKE_GENERATOR" and value != "Unix Makefiles":
            generator = ["-G", value]
        elif _OF_CMAKE.fullmatch(name):
            if value and os.path.basename(value) not in ("cc", "c++"):
                chosen[name] = value
        elif kind == "BOOL" and default is not None:
            if "$" in default or (default.upper() in _OFF) != (value.upper() in _OFF):
                chosen[name] = value
        elif kind == "UNINITIALIZED" or (kind == "STRING" and default not in (None, value)):
            chosen |= {name: value} if _can_be_shown(name, value) else {}
    if not (users and os.path.exists(users / "CTestTestfile.cmake")):
        for name, default in [("BUILD_TESTING", "ON"), *_OPTION.findall(texts["CMakeLists.txt"])]:
            if _BUILDS_TESTS.fullmatch(name) and chosen.get(name, default).upper() in _OFF:
                chosen[name] = "ON"
    return [*generator, *(f"-D{name}={value}" for name, value in chosen.items())]


def _can_be_shown(name: str, value: str) -> bool:
    """The command is stored and shown, so it takes no option that may hold a secret."""
    return not _PRIVATE.search(name) and bool(re.fullmatch(r"[\w.,;+/-]{1,80}", value))


def _meson(folder: Folder) -> Suite | None:
    if not re.search(r"\bproject\s*\(", folder.text("meson.build")):
        return None
    if not any(re.search(r"(?<![\w.])test\s*\(", text) for text in folder.texts(folder.ending("meson.build"))):
        return None
    users = _users_build(folder, "meson-private/cmd_line.txt", bool)
    given = read_text(users / "meson-private/cmd_line.txt").partition("[properties]")[0] if users else ""
    chosen = dict(re.findall(r"^([\w:.-]+) = (.*)$", given, re.MULTILINE))
    declared = folder.text("meson.options") or folder.text("meson_options.txt")
    for name in re.findall(r"option\s*\(\s*'([\w-]+)'[^)]*\bvalue\s*:\s*false", declared):
        if _BUILDS_TESTS.fullmatch(name.replace("-", "_")):
            chosen[name] = "true"
    build = _build_folder(folder, users)
    options = (f"-D{name}={value}" for name, value in chosen.items() if _can_be_shown(name, value))
    steps = (["meson", "setup", build, *options], ["meson", "test", "-C", build, "--print-errorlogs"])
    return Suite(" && ".join(map(shlex.join, steps)), readiness(has_tools=folder.program("meson"), is_set_up=users))


def _users_build(folder: Folder, mark: str, is_of_project: Callable[[str], bool]) -> Path | None:
    """The one that was configured last. CMake's presets put theirs up to three folders down."""
    if folder.installed is not None:
        return None  # Its compilers and options are another system's.
    patterns = ("*", *(f"{name}/{below}" for name in NATIVE.build_folders for below in ("*", "*/*")))
    found = [
        each for pattern in patterns for each in folder.path.glob(pattern) if is_of_project(read_text(each / mark))
    ]
    return max(found, key=lambda each: os.path.getmtime(each / mark), default=None)


def _build_folder(folder: Folder, users: Path | None) -> str:
    """One of the table's, as only those start warm."""
    if users and (own := users.relative_to(folder.path)).parts[0] in NATIVE.build_folders:
        return str(own)
    free = (name for name in NATIVE.build_folders if not os.path.lexists(folder.path / name))
    return next(free, "build/check")
