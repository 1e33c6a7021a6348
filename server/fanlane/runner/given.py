"""The folders that a lane is given to read, such as its attachments. No check gets them, and they are no change."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fanlane.model.attachment import FOLDER, Attachment
from fanlane.model.lane import Fact
from fanlane.model.text import shown_path
from fanlane.store.paths import LaneHome
from fanlane_providers.api import Bind

LANES = "lanes"
"""The folder of other lanes' work."""


def target(name: str) -> Path:
    """Where a lane finds the folder `LaneHome.given / name`."""
    return Path(f"/run/fanlane-{name}")


@dataclass(frozen=True)
class Given:
    folders: tuple[Path, ...]

    @property
    def mounts(self) -> list[Bind]:
        return [Bind(each, target(each.name)) for each in self.folders]

    @property
    def env(self) -> dict[str, str]:
        return {f"FANLANE_{each.name.upper()}": str(target(each.name)) for each in self.folders}

    @property
    def facts(self) -> list[Fact]:
        names = {each.name: sorted(shown_path(file.name) for file in each.iterdir()) for each in self.folders}
        return [Fact("Files", name, f"{', '.join(files)}: read-only") for name, files in names.items()]

    def images_in(self, prompt: str) -> tuple[Attachment, ...]:
        """The attached pictures that a prompt names. Those of earlier messages are in the conversation already."""
        files = (file for each in self.folders if each.name == FOLDER for file in sorted(each.iterdir()))
        named = (file for file in files if f"- {target(FOLDER) / file.name}\n" in f"{prompt}\n")
        return tuple(each for file in named if (each := Attachment(file.name, file.read_bytes())).image_type)


def give_attached(home: LaneHome, follow_ups: Iterable[str]) -> None:
    """A file takes the place of an earlier message's of its name. It can be repeated."""
    for file in (file for each in follow_ups for file in sorted(home.attached_to(each).glob("*"))):
        (home.given / FOLDER).mkdir(parents=True, exist_ok=True)
        file.replace(home.given / FOLDER / file.name)


def given_to(home: LaneHome) -> Given:
    return Given(tuple(sorted(home.given.glob("*"))))
