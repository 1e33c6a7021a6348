"""What another process needs in order to rescue a far sandbox's changes, and to remove it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from fanlane_providers.api import Bind, Mount, ProviderError
from fanlane_providers.remote.unpacking import Landing


@dataclass(frozen=True)
class Return:
    layer: int | str
    """A mount's number for its changes, or the digest of a tree that the host's side lacks."""
    landing: Landing


@dataclass(frozen=True)
class Record:
    owner: str
    container: str
    returns: tuple[Return, ...] = ()
    """Empty until a program can have run, and once its changes are back."""
    is_stranded: bool = False
    """Whether an attempt to end it has failed."""


def in_order(mounts: Sequence[Mount]) -> list[Mount]:
    """Parents first. A mount's place in this list is its number."""
    return sorted(mounts, key=lambda mount: mount.target.parts)


def landing_of(mount: Mount, mounts: Sequence[Mount]) -> Landing | None:
    inside = [each.target for each in mounts if mount.target in each.target.parents]
    covered = tuple(f"/{target.relative_to(mount.target).as_posix()}" for target in inside)
    if isinstance(mount, Bind):
        return Landing(str(mount.source.resolve()), None, covered) if mount.writable else None
    return Landing(str(mount.upper.resolve()), str(mount.lower.resolve()), covered)


class Records:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def claim(self, name: str, record: Record) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._file(name).touch(exist_ok=False)
        except FileExistsError:
            raise ProviderError(f"there is a sandbox named {name} already. Choose another name.") from None
        self.write(name, record)

    def write(self, name: str, record: Record) -> None:
        draft = self._file(name).with_suffix(".draft")
        draft.write_text(json.dumps(asdict(record)))
        draft.replace(self._file(name))

    def read(self, name: str) -> Record | None:
        try:
            fields = json.loads(self._file(name).read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        returns = (Return(each["layer"], Landing(**each["landing"])) for each in fields["returns"])
        return Record(fields["owner"], fields["container"], tuple(returns), fields["is_stranded"])

    def all(self) -> dict[str, Record]:
        return {file.stem: record for file in sorted(self.folder.glob("*.json")) if (record := self.read(file.stem))}

    def remove(self, name: str) -> None:
        self._file(name).unlink(missing_ok=True)

    def _file(self, name: str) -> Path:
        return self.folder / f"{name}.json"
