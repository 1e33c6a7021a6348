"""Copies of files from which an undo takes out more than the accept put in.

Nothing tells a formatter's change of indentation, quotes or brackets from the user's own, which can change the meaning.
"""

from fanlane.fs.remove import remove_tree
from fanlane.model.errors import FanlaneError
from fanlane.service.context import Context
from fanlane.service.review.intents import Writing
from fanlane.store.accepts import UNDO_DEPTH


def save_copies(context: Context, writing: Writing) -> None:
    """Keeps those of as many undos as the log holds accepts."""
    if not writing.copies:
        return
    folder = context.home.undo_copies(writing.root)
    try:
        for path, content in writing.copies.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        for old in sorted(folder.iterdir(), key=lambda each: each.lstat().st_mtime)[:-UNDO_DEPTH]:
            remove_tree(old)
    except OSError as error:
        raise FanlaneError(
            f"Nothing was written: a copy cannot be saved in {folder} ({error.strerror}). "
            "Check its permissions and disk, then try again."
        ) from error
