"""The user's choices of versions, without the rest of the files that hold them: mise's can also hold variables."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import tomli_w

from fanlane.ecosystems.places import home_of, read_text, read_toml, setting, tool_path

_LISTS = (".tool-versions", ".python-version", ".node-version", ".nvmrc", ".ruby-version", ".java-version")
_OF_MISE = ("mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml")
_MISE_SETTINGS = ("idiomatic_version_file_enable_tools", "legacy_version_file")
_VERSION = re.compile(r"[\w.:/*+^~<>=-]{1,60}")
_URL = re.compile(r"://")


def version_files(root: Path, environ: Mapping[str, str]) -> dict[Path, str]:
    """Those outside the project that hold for it, each by its place in a sandbox."""
    home, files = home_of(environ), dict[Path, str]()
    for folder in dict.fromkeys((*root.parents, home)):
        # A folder above the project can be a stranger's repository, whose links can lead to any file.
        lists = (folder / name for name in _LISTS if folder == home or not os.path.islink(folder / name))
        files |= {file: _list(read_text(file)) for file in lists}
        files |= {folder / name: _mise(folder / name) for name in _OF_MISE}
        channel = setting(read_toml(folder / "rust-toolchain.toml"), "toolchain", "channel")
        if _is_version(channel):
            files[folder / "rust-toolchain.toml"] = tomli_w.dumps({"toolchain": {"channel": channel}})
    settings, usual = tool_path(environ, "$MISE_CONFIG_DIR", "$XDG_CONFIG_HOME/mise"), home / ".config/mise"
    for file in (*settings.glob("*.toml"), *settings.glob("conf.d/*.toml")):
        files[usual / file.relative_to(settings)] = _mise(file)
    if environ.get("MISE_GLOBAL_CONFIG_FILE"):
        chosen = tool_path(environ, "$MISE_GLOBAL_CONFIG_FILE", "$XDG_CONFIG_HOME/mise/config.toml")
        files[usual / "config.toml"] = _mise(chosen)
    if re.search(
        r"^legacy_version_file *= *yes", read_text(tool_path(environ, "$ASDF_CONFIG_FILE", "$HOME/.asdfrc")), re.M
    ):
        files[home / ".asdfrc"] = "legacy_version_file = yes\n"
    return {path: text for path, text in files.items() if text}


def _list(text: str) -> str:
    lines = (line.partition("#")[0].split() for line in text.splitlines())
    return "".join(f"{' '.join(words)}\n" for words in lines if words and all(map(_is_version, words)))


def _mise(file: Path) -> str:
    found = read_toml(file)
    tools = found.get("tools")
    chosen = {name: list(_versions(value)) for name, value in tools.items()} if isinstance(tools, dict) else {}
    kept = {
        "tools": {
            name: versions[0] if len(versions) == 1 else versions
            for name, versions in chosen.items()
            if versions and not _URL.search(name)
        },
        "settings": {name: value for name in _MISE_SETTINGS if (value := setting(found, "settings", name)) is not None},
    }
    return tomli_w.dumps({name: table for name, table in kept.items() if table})


def _versions(choice: object) -> Iterator[str]:
    """A choice is a version, a table with one, or a list of either."""
    for each in choice if isinstance(choice, list) else [choice]:
        version = each.get("version") if isinstance(each, dict) else each
        if _is_version(version):
            yield str(version)


def _is_version(value: object) -> bool:
    return isinstance(value, str) and bool(_VERSION.fullmatch(value)) and not _URL.search(value)
