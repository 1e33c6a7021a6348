"""Says what an accept or an undo writes."""

from fanlane.model.files import Blobs, Change, Mode
from fanlane.model.text import counted, shown_path
from fanlane.review.lines import TEXT_LIMIT, diff, is_text, split
from fanlane.service.review.accepting import Accepted
from fanlane.service.review.choosing import where
from fanlane.service.review.intents import Writing
from fanlane.views import display, words

_LISTED, _HUNKS_LISTED = 200, 12


def headline(writing: Writing, *, dry_run: bool = False) -> str:
    summary, files = writing.accept.summary, counted(len(writing.changes), "file")
    if writing.undoes is not None:
        if not writing.changes:
            return f"{'Would drop' if dry_run else 'Dropped'} {summary} from the undo log. No file changes."
        return f"{'Would undo' if dry_run else 'Undid'} {summary}, in {files}."
    if not (writing.accept.taken or writing.accept.displaced):
        return "Nothing was accepted." if writing.warnings else "Nothing to accept: no chosen hunk is open."
    return f"{'Would accept' if dry_run else 'Accepted'} {summary}, in {files}."


def tested(writing: Writing) -> list[str]:
    """What the check said of an accept before it was written."""
    if not isinstance(writing, Accepted):
        return []
    if writing.is_to_be_tested and writing.changes:
        return ["The check runs first, and nothing is written if these hunks make it fail."]
    if (check := writing.check) is None:
        return []
    remark = {
        "passed": "",
        "failed": " It fails without them too.",
        "error": " That is no verdict, so this mix is untested.",
    }
    return [f"The check, before they were written: {words.verdict(check)}.{remark[check.state]}"]


def file_lines(writing: Writing, kept: Blobs | None = None) -> list[str]:
    """Once it is carried out, what it replaced is only in `kept`, the undo log's contents."""
    lines = [_line(writing, change, kept) for change in writing.changes[:_LISTED]]
    more = len(writing.changes) - len(lines)
    return [*lines, *[f"and {counted(more, 'more file')}"] * (more > 0)]


def hunk_lines(writing: Writing) -> list[str]:
    """A line for each of the first few hunks."""
    lines = [
        words.joined(
            where(each),
            words.lanes_named(each.offer.lanes),
            display.sample(each.old_text, each.new_text, 70),
        )
        for each in writing.chosen[:_HUNKS_LISTED]
    ]
    more = len(writing.chosen) - len(lines)
    return [*lines, *[f"and {counted(more, 'more hunk')}"] * (more > 0)]


def _line(writing: Writing, change: Change, kept: Blobs | None) -> str:
    old, new, path = change.old, change.new, shown_path(change.path)
    if not (old and new):
        return f"{'create' if new else 'delete'} {path}"
    details = []
    if old.oid != new.oid and max(old.size, new.size) <= TEXT_LIMIT:
        before, after = kept.read(old.oid) if kept else writing.before(change), writing.after(change)
        if is_text(before) and is_text(after):
            edits = diff(split(before), split(after))
            details.append(f"+{sum(len(each.new) for each in edits)} -{sum(each.end - each.start for each in edits)}")
    if old.mode != new.mode:
        details.append({Mode.FILE: "a plain file", Mode.EXECUTABLE: "executable", Mode.SYMLINK: "a symlink"}[new.mode])
    return f"modify {path}" + (f" ({', '.join(details)})" if details else "")
