"""Builds a Python project's compiled modules again. Those in the snapshot were made from the user's source."""

import ast
import os
import re
import shlex
import warnings
from collections.abc import Iterator
from typing import Any

from fanlane.ecosystems.checks.folder import Folder
from fanlane.ecosystems.checks.interpreter import Interpreter
from fanlane.ecosystems.places import setting
from fanlane.ecosystems.table import NATIVE, RUST

_INCLUDE = """-c 'import sysconfig; print(sysconfig.get_path("include"))'"""
_FLAGS = {
    "include_dirs": "-I",
    "extra_compile_args": "",
    "library_dirs": "-L",
    "libraries": "-l",
    "extra_link_args": "",
}


def rebuilding(folder: Folder, python: Interpreter) -> list[str]:
    """The commands to run before the tests. They fail if a module is not made, though the project can do without."""
    if not folder.has("setup.py", "pyproject.toml") or not folder.ending(*NATIVE.sources, *RUST.sources):
        return []
    modules = _built_modules(folder, python) if folder.installed is None else []
    if not modules:
        return []
    backend = str(setting(folder.toml("pyproject.toml"), "build-system", "build-backend") or "setuptools")
    if backend.startswith("setuptools") and folder.has("setup.py") and _can_build(folder, python):
        # In a folder of its own, or an earlier build would be copied in place of one that failed.
        build = f'{python.command} setup.py -q build_ext --inplace --build-lib "$(mktemp -d)"'
    elif compiling := _compiling(folder, python, modules):
        return compiling
    elif folder.program("uv") and python.environment:
        build = f"uv pip install -q --offline --no-deps --reinstall --python {python.command} -e ."
    else:
        build = f"{python.command} -m pip install -q --no-deps --no-build-isolation -e ."
    return [f"rm -f {shlex.join(modules)}", build, f"ls {shlex.join(modules)}"]


def _built_modules(folder: Folder, python: Interpreter) -> list[str]:
    """Those that this interpreter would load."""
    versions = {re.sub(r"\D", "", each.parent.name) for each in python.libraries}
    found = []
    for name in sorted({os.path.dirname(path) for path in folder.ending(".py", ".pyi", ".pyx", ".c")}):
        for file in sorted((folder.path / name).glob("*.so")):
            tag = re.search(r"\.(?:abi3|cpython-(\d+).*)\.so$", file.name)
            path = os.path.join(name, file.name)
            if tag and not folder.has(path) and (not tag[1] or not versions or tag[1] in versions):
                found.append(path if path[0].isalnum() else f"./{path}")
    return found


def _can_build(folder: Folder, python: Interpreter) -> bool:
    imported = re.findall(
        r"^\s*(?:from|import) +(Cython|numpy|pybind11|cffi|setuptools_rust)\b", folder.text("setup.py"), re.M
    )
    return all(map(python.has, ("setuptools", *imported)))


def _compiling(folder: Folder, python: Interpreter, modules: list[str]) -> list[str]:
    """Installers build in an environment of their own, so the project's seldom has setuptools. Plain C needs none."""
    declared, commands = list(_declared(folder)), []
    for module in modules:
        dotted = "." + os.path.dirname(module).replace("/", ".") + "." + os.path.basename(module).partition(".")[0]
        extension = next((each for each in declared if dotted.endswith(f".{each.get('name')}")), {})
        try:
            sources = list(extension["sources"])
            macros = [
                f"-D{name}" + f"={value}" * (value is not None) for name, value in extension.get("define_macros", ())
            ]
            flags = [flag + value for key, flag in _FLAGS.items() for value in extension.get(key, ())]
            words = shlex.join([*sources, *macros, *flags, "-o", module])
        except (KeyError, TypeError, ValueError):
            return []
        if not all(source.endswith((".c", ".cc", ".cpp", ".cxx")) for source in sources):
            return []
        compiler = "cc" if all(source.endswith(".c") for source in sources) else "c++"
        commands.append(f'{compiler} -shared -fPIC -O2 -I"$({python.command} {_INCLUDE})" {words}')
    return commands


def _declared(folder: Folder) -> Iterator[dict[str, Any]]:
    """The arguments of each extension whose arguments are all written out."""
    listed = setting(folder.toml("pyproject.toml"), "tool", "setuptools", "ext-modules")
    for each in listed if isinstance(listed, list) else ():
        if isinstance(each, dict):
            yield {key.replace("-", "_"): value for key, value in each.items()}
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(folder.text("setup.py"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and getattr(call.func, "id", getattr(call.func, "attr", "")) == "Extension":
            given = [
                *zip(("name", "sources"), call.args, strict=False),
                *((str(k.arg), k.value) for k in call.keywords),
            ]
            try:
                yield {name: ast.literal_eval(value) for name, value in given}
            except (ValueError, TypeError):
                continue
