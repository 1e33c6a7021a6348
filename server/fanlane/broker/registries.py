"""The package registries that the user's own pip, npm and cargo use, without their logins."""

import configparser
import contextlib
import json
import os
import re
import shutil
import subprocess
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import tomli_w

from fanlane.model.errors import UsageError, again
from fanlane.model.network import is_loopback, shown_host, split_host

_TOOL_SECONDS = 30
_BY_NAME = again("Name your registry's host instead", network="model", allow_hosts=...)
_ASK_PIP = "from pip._internal.models.index import PyPI as i; print(i.simple_url, 'https://' + i.file_storage_domain)"
_NPM_REGISTRY = re.compile(r"^[ \t]*((?:@[\w.-]+:)?registry)[ \t]*=[ \t]*[\"']?([^\s\"']+)", re.M)


@dataclass(frozen=True)
class Grants:
    hosts: tuple[str, ...] = ()
    ports: tuple[int, ...] = ()
    routes: Mapping[str, str] = field(default_factory=dict)
    """From each mirror to itself, so that it may have a private address. The user's own routes come first."""
    env: Mapping[str, str] = field(default_factory=dict)
    home_files: Mapping[str, str] = field(default_factory=dict)
    """Text by path in the lane's home, for the settings that have no variable."""


@dataclass
class _Found:
    hosts: list[str] = field(default_factory=list)
    ports: list[int] = field(default_factory=list)
    routes: dict[str, str] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    home_files: dict[str, str] = field(default_factory=dict)

    def add(self, text: object, mirror: bool = True) -> str | None:
        """Grants a URL's host. Returns the URL without login and query, or nothing if it is no web address."""
        try:
            url = urlsplit(str(text))
            place = url.netloc.rpartition("@")[2]
            name, port = split_host(place)
            port = port or {"http": 80, "https": 443}[url.scheme.removeprefix("sparse+")]
        except (ValueError, KeyError):
            return None
        if name.startswith("*"):
            return None
        if is_loopback(name):
            self.ports.append(port)
        else:
            self.hosts.append(host := shown_host(name, port))
            if mirror:
                self.routes[host] = host
        return f"{url.scheme}://{place}{url.path}"

    def add_all(self, texts: Iterable[object], mirror: bool = True) -> list[str]:
        return [url for text in texts if (url := self.add(text, mirror))]


def read_registries(environ: Mapping[str, str]) -> Grants:
    """Only the user's and the system's settings count. A project's could name any host."""
    home = Path(environ.get("HOME", "/"))
    found = _Found()
    for read in (_pip, _npm, _cargo):
        read(found, environ, home)
    if not found.hosts and not found.ports:
        raise UsageError("Found no registry in the settings of pip, npm or cargo.", _BY_NAME)
    hosts, ports = tuple(dict.fromkeys(found.hosts)), tuple(dict.fromkeys(found.ports))
    return Grants(hosts, ports, found.routes, found.env, found.home_files)


def cargo_sources(environ: Mapping[str, str]) -> Mapping[str, str]:
    """Home files that grant nothing. Cargo files its downloads by mirror, so it needs them even offline."""
    found = _Found()
    with contextlib.suppress(UsageError):
        _cargo(found, environ, Path(environ.get("HOME", "/")))
    return found.home_files


def go_proxies(environ: Mapping[str, str]) -> Grants:
    """Where the user's own Go gets its modules."""
    found = _Found()
    if proxies := found.add_all(re.split("[,|]", _ask(environ, "go", "env", "GOPROXY"))):
        found.env["GOPROXY"] = ",".join(proxies)
    return Grants(tuple(found.hosts), tuple(found.ports), found.routes, found.env)


def _pip(found: _Found, environ: Mapping[str, str], home: Path) -> None:
    settings = _pip_settings(environ, home)
    index = found.add(settings.get("index-url") or environ.get("UV_DEFAULT_INDEX") or environ.get("UV_INDEX_URL"))
    extra = found.add_all(settings.get("extra-index-url", "").split())
    if index:
        found.env |= {"PIP_INDEX_URL": index, "UV_DEFAULT_INDEX": index}
    else:
        for python in ("python3", "/usr/bin/python3"):
            if found.add_all(_ask(environ, python, "-I", "-c", _ASK_PIP).split(), mirror=False):
                break
    if extra:
        found.env |= dict.fromkeys(("PIP_EXTRA_INDEX_URL", "UV_EXTRA_INDEX_URL"), " ".join(extra))
    # pip ignores an index without TLS unless it is named here.
    if plain := [urlsplit(url).netloc for url in (index or "", *extra) if url.startswith("http:")]:
        found.env["PIP_TRUSTED_HOST"] = " ".join(plain)


def _pip_settings(environ: Mapping[str, str], home: Path) -> dict[str, str]:
    """In pip's own order: a later file, section or variable wins."""
    files = [Path(folder, "pip/pip.conf") for folder in environ.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":")]
    files.append(Path("/etc/pip.conf"))
    if (named := environ.get("PIP_CONFIG_FILE")) and os.path.exists(named):
        files = [] if named == os.devnull else [*files, Path(named)]
    else:
        files += [home / ".pip/pip.conf", Path(environ.get("XDG_CONFIG_HOME") or home / ".config", "pip/pip.conf")]
        files.append(home / "Library/Application Support/pip/pip.conf")
    parser = configparser.RawConfigParser(strict=False)
    for file in files:
        try:
            parser.read_string(_text(file))
        except configparser.Error:
            raise _unreadable(file) from None
    pairs = [pair for section in ("global", "install") if section in parser for pair in parser.items(section)]
    pairs += [(name[4:].lower(), value) for name, value in environ.items() if name.startswith("PIP_") and value]
    return {name.replace("_", "-"): value for name, value in pairs}


def _npm(found: _Found, environ: Mapping[str, str], home: Path) -> None:
    variables = {name.lower(): value for name, value in environ.items()}
    settings = dict(_NPM_REGISTRY.findall(_text(Path(variables.get("npm_config_userconfig") or home / ".npmrc"))))
    main = variables.get("npm_config_registry") or settings.get("registry", "")
    # npm itself knows its default, its global file, and how to fill in a ${VARIABLE}.
    if registry := found.add(main if main and "${" not in main else _ask(environ, "npm", "config", "get", "registry")):
        found.env["npm_config_registry"] = registry
    scopes = {name: found.add(url) for name, url in settings.items() if name.startswith("@")}
    if lines := [f"{name}={url}\n" for name, url in scopes.items() if url]:
        found.home_files[".npmrc"] = "".join(lines)


def _cargo(found: _Found, environ: Mapping[str, str], home: Path) -> None:
    folder = Path(environ.get("CARGO_HOME") or home / ".cargo")
    file = folder / "config" if (folder / "config").is_file() else folder / "config.toml"
    try:
        settings = tomllib.loads(_text(file))
    except tomllib.TOMLDecodeError:
        raise _unreadable(file) from None
    kept: dict[str, dict[str, dict[str, str]]] = {}
    indexes = []
    for table, key in (("source", "registry"), ("registries", "index")):
        for name, entry in _table(settings.get(table)).items():
            if url := found.add(_table(entry).get(key)):
                indexes.append(url)
                kept.setdefault(table, {})[name] = {key: url}
    for name, entry in _table(settings.get("source")).items():
        if (other := str(_table(entry).get("replace-with"))) in kept.get("source", {}) | kept.get("registries", {}):
            kept.setdefault("source", {}).setdefault(name, {})["replace-with"] = other
    if kept:
        found.home_files[".cargo/config.toml"] = tomli_w.dumps(kept)
    for name, value in environ.items():
        if re.fullmatch(r"CARGO_REGISTRIES_\w+_INDEX", name) and (url := found.add(value)):
            indexes.append(url)
            found.env[name] = url
    # Cargo cannot print its default, and an index names its own download host. Cargo's cache has both.
    mirrors = {urlsplit(url).hostname for url in indexes}
    replaced = "replace-with" in kept.get("source", {}).get("crates-io", {})
    for cached in sorted(folder.glob("registry/index/*/config.json")):
        host = cached.parent.name.rpartition("-")[0]
        if host in mirrors or not replaced:
            with contextlib.suppress(ValueError):
                downloads = _table(json.loads(_text(cached))).get("dl")
                is_new = host not in mirrors and not is_loopback(host)
                found.add_all([f"https://{host}", downloads] if is_new else [downloads], mirror=not is_new)


def _ask(environ: Mapping[str, str], program: str, *arguments: str) -> str:
    """What a tool prints, or nothing. It runs in the root folder, where no project's settings apply."""
    path = os.pathsep.join(filter(os.path.isabs, environ.get("PATH", "").split(os.pathsep)))
    if not (executable := shutil.which(program, path=path)):
        return ""
    try:
        printed = subprocess.check_output(
            [executable, *arguments],
            cwd="/",
            env={**environ, "npm_config_update_notifier": "false"},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_TOOL_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return printed.decode(errors="replace").strip()


def _text(file: Path) -> str:
    with contextlib.suppress(OSError):
        if file.is_absolute():
            return file.read_text("utf-8-sig", errors="replace")
    return ""


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _unreadable(file: Path) -> UsageError:
    # Not the parser's message, which quotes a line that may hold a login.
    return UsageError(f"Cannot tell your registries from {file}: it is not valid. Correct it.", _BY_NAME)
