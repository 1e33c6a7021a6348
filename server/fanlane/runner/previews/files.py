"""Keeps pictures in their run's folder: for each key a record, and a PNG for each page."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from fanlane.fs.remove import remove_tree
from fanlane.model.preview import Preview
from fanlane.runner.previews.subjects import subjects
from fanlane.store.codec import decode, encode
from fanlane.store.paths import Paths
from fanlane.store.store import Store

_RECORD = "preview.json"


def folder_of(home: Paths, run: str, key: str) -> Path:
    return home.run(run) / "previews" / key


def picture_in(folder: Path, page: int) -> Path:
    return folder / f"page-{page + 1}.png"


def load(folder: Path) -> Preview | None:
    """`None` also if it is damaged, so that it is taken again."""
    with suppress(OSError, ValueError):
        preview: Preview = decode(Preview, (folder / _RECORD).read_text())
        if all(shot.problem or picture_in(folder, page).stat().st_size for page, shot in enumerate(preview.shots)):
            return preview
    return None


def save(preview: Preview, pictures: Mapping[int, bytes], draft: Path, folder: Path) -> None:
    draft.mkdir()
    for page, content in pictures.items():
        picture_in(draft, page).write_bytes(content)
    (draft / _RECORD).write_text(encode(Preview, preview))
    folder.parent.mkdir(exist_ok=True)
    remove_tree(folder)
    draft.rename(folder)


def prune_pictures(store: Store, run_id: str) -> None:
    """Removes those that are of nothing any more."""
    with store.database.transaction():
        run = store.runs.get(run_id)
        if run and run.facts.previews:
            wanted = {each.key for each in subjects(store, run).values()}
            for folder in store.home.run(run_id).glob("previews/*"):
                if folder.name not in wanted:
                    remove_tree(folder)
