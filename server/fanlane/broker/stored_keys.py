"""The keys that `fanlane login` keeps, each bound to the addresses that it was entered for.

Each has a record: a file that only the user can read. The key is in the system keyring, or else in that record.
"""

import hashlib
import json
import os
import secrets
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from fanlane.ecosystems.places import keys_folder, read_json
from fanlane.model.errors import FanlaneError, UsageError, instead
from fanlane.model.network import Credential
from fanlane.model.text import shown_path

_SERVICE = "fanlane"


class NoKeyring(FanlaneError):
    """There is none, or it stayed locked."""


@dataclass(frozen=True)
class StoredKey:
    name: str
    """Of its credential."""
    origins: tuple[str, ...]
    record: Path
    version: str
    """New with each login."""
    key: str | None = field(repr=False)
    """`None` if the keyring has it."""

    @property
    def account(self) -> str:
        """Its name in the keyring. A record that names other hosts finds no key there."""
        return f"{self.name} at {' '.join(self.origins)}"

    @property
    def place(self) -> str:
        return "the system keyring" if self.key is None else "a file"


# The keyring may prompt, so each process asks it once for a login.
_answers: dict[StoredKey, str] = {}
_unanswered: set[StoredKey] = set()


def origins(credential: Credential) -> tuple[str, ...]:
    """All the places to which the broker would send this credential's key."""
    gateway = credential.gateway
    found = {f"https://{host}" for host in credential.hosts if not gateway or host != gateway.host}
    return tuple(sorted(found | ({replace(gateway, path="").url} if gateway else set())))


def stored_keys(environ: Mapping[str, str]) -> list[StoredKey]:
    found = []
    for record in sorted(keys_folder(environ).glob("*.json")):
        match read_json(record):
            case {"name": str(name), "origins": list(places), "version": str(version), "key": str() | None as key}:
                found.append(StoredKey(name, tuple(map(str, places)), record, version, key))
    return found


def stored_for(credential: Credential, environ: Mapping[str, str]) -> StoredKey | None:
    """The name counts too, as one gateway can pass each of its paths on to another vendor."""
    if credential.subscription or not credential.hosts:
        return None
    named = (each for each in stored_keys(environ) if each.name == credential.name)
    return next((each for each in named if set(origins(credential)) <= set(each.origins)), None)


def read_stored(stored: StoredKey) -> str:
    if key := stored.key or _answers.get(stored):
        return key
    import keyring

    enter = instead("Enter the key again", "login", name=stored.name)
    try:
        key = keyring.get_password(_SERVICE, stored.account)
    except Exception as error:  # Each backend has errors of its own.
        raise UsageError(
            f"The key for '{stored.name}' is in the system keyring, which is locked or out of reach here "
            f"({type(error).__name__}). Unlock it, and try again.",
            enter,
        ) from None
    if not key:
        raise UsageError(f"The key for '{stored.name}' is no longer in the system keyring.", enter)
    _answers[stored] = key
    return key


def stored_values(environ: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each key that can be read, with its credential's name."""
    for stored in stored_keys(environ):
        if stored in _answers or stored not in _unanswered:
            try:
                yield read_stored(stored), stored.name
            except UsageError:  # Whatever needs the key asks again, and says so.
                _unanswered.add(stored)


def unreadable(environ: Mapping[str, str]) -> list[str]:
    """The credentials whose keys `stored_values` has had to leave out."""
    return [each.name for each in stored_keys(environ) if each in _unanswered and each not in _answers]


def check_not_shown(mount: Path, environ: Mapping[str, str]) -> None:
    """A mount is searched for keys only near its top, which for a wide one does not reach a key's file."""
    for stored in stored_keys(environ):
        if stored.key and stored.record.resolve().is_relative_to(mount.resolve()):
            raise UsageError(
                f"`mounts` names {shown_path(str(mount))}, which holds the file with your key for '{stored.name}'. "
                "Name only the folders in it that lanes need."
            )


def store(credential: Credential, key: str, environ: Mapping[str, str], *, in_file: bool) -> StoredKey:
    folder, places = keys_folder(environ), origins(credential)
    record = folder / f"{hashlib.sha256(repr((credential.name, places)).encode()).hexdigest()[:16]}.json"
    stored = StoredKey(credential.name, places, record, secrets.token_hex(8), key if in_file else None)
    replaced = next((each for each in stored_keys(environ) if each.record == record), None)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    if not in_file:
        _put_in_keyring(stored, key)
    with tempfile.NamedTemporaryFile("w", dir=folder, delete_on_close=False) as draft:
        json.dump({"name": stored.name, "origins": places, "version": stored.version, "key": stored.key}, draft)
        draft.flush()
        os.fsync(draft.fileno())
        os.replace(draft.name, record)
    if in_file and replaced and replaced.key is None:
        _take_from_keyring(replaced)
    return stored


def forget(stored: StoredKey) -> bool:
    """False if the keyring may still hold the key, which fanlane no longer uses."""
    stored.record.unlink(missing_ok=True)
    return stored.key is not None or _take_from_keyring(stored)


def _put_in_keyring(stored: StoredKey, key: str) -> None:
    import keyring
    from keyring.errors import NoKeyringError

    try:
        keyring.set_password(_SERVICE, stored.account, key)
        # The backend of `keyring --disable` takes a key and drops it.
        if keyring.get_password(_SERVICE, stored.account) != key:
            raise NoKeyringError
    except NoKeyringError:
        raise NoKeyring("There is no system keyring here.") from None
    except Exception as error:
        raise NoKeyring(f"The system keyring is locked, or did not take the key ({type(error).__name__}).") from None


def _take_from_keyring(stored: StoredKey) -> bool:
    import keyring

    try:
        if keyring.get_password(_SERVICE, stored.account) is not None:
            keyring.delete_password(_SERVICE, stored.account)
    except Exception:
        return False
    return True
