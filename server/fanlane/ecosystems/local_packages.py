"""Packages that are used from a folder: those that are installed so, and those that a manifest names."""

import ast
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from fanlane.ecosystems.places import read_json, read_text, read_toml, setting
from fanlane.ecosystems.table import PYTHON

_UP = r"\.\./[^\s\"'`)<>,;]*"
_PATHS_IN_TEXT = {
    r"go\.(mod|work)": r"""^[ \t]*(?:.*=>[ \t]*|use[ \t]+)?"?((?:\.\.?)?/(?!/)[^\s"]*)""",
    r".*requirements.*\.txt": r"^(?:-e +|--editable[ =]|\S+ *@ *)?(?:file:(?://)?)?((?:\.\.)?/[^\s\[#;]+)",
    r"pnpm-workspace\.yaml": f"({_UP})",
    r"pom\.xml": rf"<(?:module|relativePath)>\s*({_UP}?)(?:/pom\.xml)?\s*<",
    r"settings\.gradle(\.kts)?": rf"""(?:includeBuild|file|File)\b.*?["']({_UP})""",
    r"CMakeLists\.txt": rf"""add_subdirectory\s*\(\s*"?(?:\$\{{CMAKE_CURRENT_\w+_DIR\}}/)?({_UP})""",
}
NAMES_PATHS = re.compile("|".join((r"Cargo\.toml|pyproject\.toml|Pipfile|package\.json", *_PATHS_IN_TEXT)))
"""For the name of a file that `named_folders` can read."""


def editable_installs(environment: Path) -> set[Path]:
    """The folders of code that a Python environment imports from, each widened to its project if that is close."""
    found: set[Path] = set()
    for packages in environment.glob("lib/*/site-packages"):
        for file in (*packages.glob("*.pth"), *packages.glob("*.egg-link")):
            lines = (line.rstrip() for line in read_text(file).splitlines())
            found.update(packages / line for line in lines if line.startswith(("/", "..")))
        for finder in packages.glob("__editable__*_finder.py"):
            if mapping := re.search(r"^MAPPING\b.*?= *(\{.*\})$", read_text(finder), re.MULTILINE):
                with suppress(ValueError, SyntaxError, AttributeError, TypeError):
                    found.update(map(Path, ast.literal_eval(mapping[1]).values()))
        for record in map(read_json, packages.glob("*.dist-info/direct_url.json")):
            url = str(setting(record, "url"))
            if setting(record, "dir_info", "editable") and url.startswith("file:///"):
                found.add(Path(unquote(url.removeprefix("file://"))))
    return {_project_of(Path(os.path.normpath(path))) for path in found if path.is_absolute() and os.path.exists(path)}


def linked_packages(node_modules: Path) -> list[Path]:
    """The links that `npm link`, `file:` and `link:` make."""
    return [each for each in (*node_modules.glob("[!.]*"), *node_modules.glob("@*/*")) if each.is_symlink()]


def named_folders(manifest: Path) -> Iterator[Path]:
    for text in _paths_in(manifest):
        if "\0" not in text:
            yield _with_workspace(Path(os.path.normpath(manifest.parent / text.partition("*")[0])))


def _paths_in(manifest: Path) -> Iterator[str]:
    if manifest.name == "package.json":
        yield from re.findall(r'"(?:(?:file|link|portal):(?://)?|(?=\.\./))([^"\n]+)"', _dependencies(manifest))
    elif manifest.suffix == ".toml" or manifest.name == "Pipfile":
        yield from _paths_in_toml(read_toml(manifest))
    for name, pattern in _PATHS_IN_TEXT.items():
        if re.fullmatch(name, manifest.name):
            yield from re.findall(pattern, read_text(manifest), re.MULTILINE)


def _dependencies(manifest: Path) -> str:
    """The tables of a package.json that can name a package. Its scripts hold other paths."""
    tables = r'"(?:\w*[dD]ependencies|overrides|resolutions|workspaces)"\s*:\s*[{\[][^}\]]*'
    return "".join(re.findall(tables, read_text(manifest)))


def _paths_in_toml(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _paths_in_toml(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _paths_in_toml(inner, key)
    elif isinstance(value, str):
        if key in ("path", "members", "pythonpath"):
            yield value
        elif url := re.search(r"file://(?:/\$\{PROJECT_ROOT\}/|\{root:uri\}/)?([^\s#;]+)", value):
            yield unquote(url[1])


def _project_of(code: Path) -> Path:
    """`src/shop` and `src` belong to the folder that has the manifest."""
    for folder in (code, *code.parents[:2]):
        if any(os.path.isfile(folder / name) for name in PYTHON.manifests):
            return folder
    return code


def _with_workspace(crate: Path) -> Path:
    """A crate that inherits from its workspace cannot be built without it."""
    if not re.search(r"\bworkspace *= *true", read_text(crate / "Cargo.toml")):
        return crate
    return next((each for each in (crate, *crate.parents) if "workspace" in read_toml(each / "Cargo.toml")), crate)
