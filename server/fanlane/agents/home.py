"""Fills a lane's home with the user's instructions and settings for an agent, and with none of their secrets.

After a lane's first turn its home is the lane's work, so nothing here follows a link in it.
"""

import contextlib
import errno
import json
import os
import re
import stat
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import pyjson5

from fanlane.agents.launch import TargetLane
from fanlane.model.agent_settings import SECRET_NAME, SECRET_TEXT, is_switch, managed_for_lane
from fanlane.model.errors import FanlaneError
from fanlane.model.text import shown_path

_LARGEST_FILE = 2 << 20
_MOST_BYTES = 50 << 20
_MOST_ENTRIES = 5000
_SKIPPED = re.compile(r"\.git|node_modules|\.venv|__pycache__|\.system|\.ssh|\.aws|\.gnupg")
_SECRET_FILE = re.compile(
    r"\.env(\..*)?|\.(netrc|npmrc|pypirc|mcp\.json|claude\.json)|id_(rsa|ecdsa|ed25519)|.*\.(pem|key|p12|env)"
    r"|\.?(git-)?credentials|.*(auth|cred|secret|token).*\.(json|toml|ya?ml|txt|pickle)",
    re.IGNORECASE,
)


def copy_own(lane: TargetLane, source: Path, target: str, names: Iterable[str]) -> None:
    """Copies the named files and folders of one of the user's folders. What the lane already has stays."""
    secrets = _secret_values(lane)
    room = _MOST_BYTES
    for name in names:
        for path in _files(source / name):
            content = _read(path)
            if content is None or len(content) > room or _holds_secret(content, secrets):
                continue
            room -= len(content)
            mode = 0o700 if os.access(path, os.X_OK) else 0o600
            with contextlib.suppress(FileExistsError):
                _create(lane.home, f"{target}/{path.relative_to(source)}", content, mode, replace=False)


def write(lane: TargetLane, target: str, text: str) -> None:
    """Writes a file of fanlane's own, in place of whatever the lane left there."""
    _create(lane.home, target, text.encode(), 0o600, replace=True)


def make_folders(lane: TargetLane, targets: Iterable[str]) -> None:
    for target in targets:
        with _folder(lane.home, PurePosixPath(target)):
            pass


def own_settings(lane: TargetLane, path: Path, keys: Iterable[str]) -> dict[str, Any]:
    """The named keys of one of the user's settings files. Naming what is safe keeps out what a new version adds."""
    settings = parse_settings(_read(path) or b"", str(path))
    if isinstance(settings.get("env"), dict):
        settings["env"] = {name: value for name, value in settings["env"].items() if is_switch(name, str(value))}
    secrets = _secret_values(lane)
    return {
        key: settings[key]
        for key in keys
        if key in settings and not _holds_secret(json.dumps(settings[key], default=str).encode(), secrets)
    }


def managed_settings(lane: TargetLane, path: Path) -> dict[str, Any]:
    """One of an administrator's settings files, without its secrets."""
    secrets, settings = _secret_values(lane), parse_settings(_read(path) or b"", str(path))
    return managed_for_lane(settings, lambda text: _holds_secret(text.encode(errors="replace"), secrets))


def text_without_secret(lane: TargetLane, path: Path) -> str:
    """Empty if the file is missing, or holds one."""
    content = _read(path) or b""
    return "" if _holds_secret(content, _secret_values(lane)) else content.decode(errors="replace")


def parse_settings(content: bytes, name: str) -> dict[str, Any]:
    """TOML if the name says so, and else JSON."""
    if not content.strip():
        return {}
    try:
        text = content.decode("utf-8-sig")
        settings = tomllib.loads(text) if name.endswith(".toml") else _json_with_comments(text)
        if not isinstance(settings, dict):
            raise ValueError("it is not an object")
    except (ValueError, RecursionError) as error:
        raise FanlaneError(f"Your settings in {name} cannot be read: {error}. Fix that file.") from error
    return settings


def _json_with_comments(text: str) -> Any:
    # Agents write half a surrogate pair where they shorten a text, which pyjson5 refuses.
    with contextlib.suppress(ValueError):
        return json.loads(text)
    try:
        return pyjson5.decode(text)
    except pyjson5.Json5DecoderException as error:
        # The error's own text has all that was read so far, keys included.
        near = re.search(r"near (\d+)", error.message or "")
        line = text.count("\n", 0, int(near[1]) if near else None) + 1
        raise ValueError(f"it is not valid JSON near line {line}") from None


def _secret_values(lane: TargetLane) -> list[bytes]:
    named = (value for name, value in lane.environ.items() if SECRET_NAME.search(name) and len(value) >= 12)
    return [os.fsencode(value) for value in (*named, *lane.keys.names)]


def _holds_secret(content: bytes, secrets: list[bytes]) -> bool:
    return SECRET_TEXT.search(content) is not None or any(secret in content for secret in secrets)


def _files(top: Path) -> Iterator[Path]:
    """Follows the user's links, which dotfile tools make, but not in circles."""
    waiting, seen = [(top, frozenset[str]())], 0
    while waiting and (seen := seen + 1) <= _MOST_ENTRIES:
        path, above = waiting.pop()
        real = os.path.realpath(path)
        names = (path.name, os.path.basename(real))
        if not os.path.isdir(real):
            if not any(map(_SECRET_FILE.fullmatch, names)):
                yield path
        elif not any(map(_SKIPPED.fullmatch, names)) and not any(Path(up).is_relative_to(real) for up in above):
            with contextlib.suppress(OSError):
                waiting += [(child, above | {real}) for child in path.iterdir()]


def _read(path: Path) -> bytes | None:
    try:
        status = path.stat()
        return path.read_bytes() if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_FILE else None
    except OSError:
        return None


def _create(home: Path, target: str, content: bytes, mode: int, *, replace: bool) -> None:
    path = PurePosixPath(target)
    with _folder(home, path.parent) as folder:
        if replace:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path.name, dir_fd=folder)
        with open(os.open(path.name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder), "wb") as file:
            file.write(content)


@contextlib.contextmanager
def _folder(home: Path, path: PurePosixPath) -> Iterator[int]:
    """Opens a folder in the home, making it if need be. A link or a file in its way is removed."""
    with contextlib.ExitStack() as opened:
        try:
            folder = os.open(home, os.O_RDONLY | os.O_DIRECTORY)
            opened.callback(os.close, folder)
            for name in path.parts:
                try:
                    os.mkdir(name, 0o700, dir_fd=folder)
                except FileExistsError:
                    if not stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
                        os.unlink(name, dir_fd=folder)
                        os.mkdir(name, 0o700, dir_fd=folder)
                folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
                opened.callback(os.close, folder)
            yield folder
        except OSError as error:
            if error.errno == errno.EEXIST:
                raise
            where = shown_path(str(home / path))
            raise FanlaneError(f"Could not set up {where}: {error.strerror}. Fix that, or start a new run.") from error
