"""A run's pictures as they stand. One that is of an earlier result or an earlier base is never among them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fanlane.model.preview import App, Preview
from fanlane.model.run import Run
from fanlane.service.context import Context


@dataclass(frozen=True)
class Album:
    """The base's pictures, or a lane's."""

    id: str
    key: str
    """The same for those that share their pictures."""
    state: Literal["busy", "taking", "missing", "taken"]
    preview: Preview | None = None
    pictures: tuple[Path, ...] = ()
    """For each page. There is no file where its shot has a problem."""


@dataclass(frozen=True)
class Gallery:
    app: App
    albums: tuple[Album, ...]
    """The base's first."""

    @property
    def is_lacking(self) -> bool:
        """Whether some are due, and nothing is taking them."""
        return any(each.state == "missing" for each in self.albums)


def gallery(context: Context, run: Run) -> Gallery | None:
    if (previews := run.facts.previews) is None:
        return None
    from fanlane.runner.previews import files
    from fanlane.runner.previews.subjects import subjects

    albums = []
    for name, subject in subjects(context.store, run).items():
        folder = files.folder_of(context.home, run.id, subject.key)
        if not subject.is_ready:
            albums.append(Album(name, subject.key, "busy"))
        elif previews.taken.get(name) == subject.stamp and (preview := files.load(folder)):
            pictures = tuple(files.picture_in(folder, page) for page in range(len(preview.shots)))
            albums.append(Album(name, subject.key, "taken", preview, pictures))
        else:
            albums.append(Album(name, subject.key, "taking" if run.is_photographing else "missing"))
    return Gallery(previews.app, tuple(albums))
