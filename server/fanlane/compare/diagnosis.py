"""Finds the likely cause when the check cannot run on the base, and the one step that mends it."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from fanlane.ecosystems.installing import install_command, module_command
from fanlane.ecosystems.table import ECOSYSTEMS, JAVASCRIPT, PYTHON, Ecosystem
from fanlane.model.check import Check
from fanlane.model.run import BaseFailure
from fanlane.model.text import one_line, shown_path

_DENIED = re.compile(r"^fanlane: (\S+) was denied\.", re.MULTILINE)
_REFUSED = re.compile(r"(?:localhost|127\.0\.0\.1)\D{1,30}?(\d{2,5})\b.{0,200}refused|REFUSED 127\.0\.0\.1:(\d+)", re.I)
_MODULES = (
    (PYTHON, re.compile(r"No module named '?([\w.]+)")),
    (JAVASCRIPT, re.compile(r"Cannot find (?:module|package) '([^']+)'|Failed to resolve .*?\"([^\"]+)\"")),
)
_PROGRAM = re.compile(r"([\w./+-]+): (?:command )?not found|Failed to spawn: `(.+?)`|([\w./+-]+): No such file", re.I)
_VARIABLE = re.compile(r"(?:KeyError: '|(?i:environment variable|env var)\W+)([A-Z][A-Z0-9]*_[A-Z0-9_]+)")


def diagnose(base: Check, folder: Path, files: Collection[str], left_out: Collection[str]) -> BaseFailure | None:
    """`files` are those of the folder that the check runs in, and `left_out` the ignored ones that it lacked."""
    is_unexplained = base.state == "failed" and base.passed is None and not base.failures
    if not base.ran_nothing and not is_unexplained:
        return None
    said = "\n".join((base.reason, *(failure.message for failure in base.failures[:20]), base.output))
    if trouble := _known_cause(base, said, folder, files, left_out):
        return replace(trouble, install=one_line(trouble.install, 400))
    # A suite whose only tests fail, or a script that says no, may be just what the task is about.
    if base.state != "error" and not (base.failures and all(failure.unloaded for failure in base.failures)):
        return None
    why = next((failure.message for failure in base.failures if failure.message), base.reason)
    return BaseFailure(one_line(why, 200), option="check")


def _known_cause(
    base: Check, said: str, folder: Path, files: Collection[str], left_out: Collection[str]
) -> BaseFailure | None:
    if base.reason.startswith("timed out"):
        return BaseFailure(f"it {base.reason}", option="time_limit", value="2h")
    if "lack of memory" in base.reason:
        return BaseFailure(base.reason, option="memory", value="16G")
    for path in left_out:
        if _is_missed(path, said):
            cause = f"it needs {shown_path(path)}, which is ignored, so lanes do not have it"
            return BaseFailure(cause, option="include", value=path.rstrip("/"))
    if denied := _DENIED.search(said):
        return BaseFailure(f"it was denied {denied[1]}", _install(folder, files, ECOSYSTEMS), "allow_host", denied[1])
    if refused := _REFUSED.search(said):
        port = refused[1] or refused[2]
        return BaseFailure(f"it needs a server on port {port} of this machine", option="allow_port", value=port)
    for ecosystem, pattern in _MODULES:
        if missing := pattern.search(said):
            name = one_line(missing[missing.lastindex or 0], 80)
            if not name.startswith((".", "/")) and (install := _install(folder, files, [ecosystem], name)):
                return BaseFailure(f"{name} is not installed", install)
            return BaseFailure(f"{name} cannot be imported", option="check")
    if base.state == "error" and (missing := _PROGRAM.search(said)):
        name = one_line(missing[missing.lastindex or 0], 80)
        is_package = re.search(r"venv|node_modules|pytest|tox|nox|jest|vitest|mocha|tsc|tsx", name)
        ecosystem = PYTHON if re.search("venv|py|ox", name) else JAVASCRIPT
        install = _install(folder, files, [ecosystem], name) if is_package else ""
        return BaseFailure(f"{name} is not installed", install, None if install else "check")
    if variable := _VARIABLE.search(said):
        return BaseFailure(
            f"it needs {variable[1]}, and your variables stay out. Set it in the command", option="check"
        )
    return None


def _is_missed(path: str, said: str) -> bool:
    name = posixpath.basename(path.rstrip("/"))
    module, ending = posixpath.splitext(name)
    if ending == ".py" and re.search(rf"(?:module named|import name) '(?:[\w.]*\.)?{re.escape(module)}'", said):
        return True
    named = re.compile(rf"(?<![\w.-]){re.escape(name)}" + ("/" if path.endswith("/") else r"(?![\w.-])"))
    missing = re.compile(r"no such file|not found|ENOENT|cannot (?:find|open)|does not exist|can't open", re.IGNORECASE)
    return name in said and any(named.search(line) and missing.search(line) for line in said.splitlines())


def _install(folder: Path, files: Collection[str], ecosystems: Collection[Ecosystem], missing: str = "") -> str:
    if missing and PYTHON in ecosystems:
        return module_command(missing.partition(".")[0] or missing, folder, files)
    names = [path for path in files if "/" not in path]
    return next(filter(None, (install_command(ecosystem, folder, names) for ecosystem in ecosystems)), "")
