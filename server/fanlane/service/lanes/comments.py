"""The user's comments on hunks and lines. They wait in the store until a follow-up takes them to a lane."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from fanlane.model.comment import Comment
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.keys import Keys
from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.model.text import counted, shown_path
from fanlane.review.draft import Draft
from fanlane.review.lines import split
from fanlane.review.place import Placement
from fanlane.review.quoting import followed, indented, outline, quoted, quoted_hunk
from fanlane.screening.secret_files import is_untracked_secret
from fanlane.service.configuration import configuration
from fanlane.service.context import Context
from fanlane.service.review.choosing import find_offer
from fanlane.service.review.seen import note_look
from fanlane.service.review.working_copy import NO_BUFFERS, Buffers, WorkingCopy
from fanlane.service.start.guarded_keys import guarded_keys, keyless_text
from fanlane.service.start.request import checked_prompt
from fanlane.workspace.snapshot.store import SnapshotFiles

_MOST_QUOTED = 60

_outline = lru_cache(16)(outline)
_followed = lru_cache(256)(followed)


class Lines(NamedTuple):
    """Of a file of the user's, from 0. `end` is excluded."""

    file: str
    start: int
    end: int


def listeners(run: Run) -> list[Lane]:
    """The lanes that can be given another turn."""
    return [] if run.facts.settings.direct else [lane for lane in run.lanes if lane.spec.installed]


def add(
    context: Context, run: Run, lane: str | None, subject: str | Lines, text: str, buffers: Buffers = NO_BUFFERS
) -> Comment:
    """`subject` is a hunk's id, or lines. Without a lane it is for all, unless one lane alone proposes the hunk."""
    text, keys = _checked(context, run, text)
    draft, name = _draft(context, run, buffers), None if lane in (None, "all") else run.chosen(lane)[0].id
    if isinstance(subject, Lines):
        comment = _on_lines(context, run, subject, draft, keys)
    else:
        comment = _on_hunk(context, run, subject, draft, keys)
        name = comment.authors[0] if lane is None and len(comment.authors) == 1 else name
        note_look(context, run, comment.authors)
    if not any(name in (None, each.id) for each in listeners(run)):
        who = f"Lane {name} takes no" if name else f"No lane of run {run.id} takes a"
        why = "a direct lane has one turn" if run.facts.settings.direct else "a patch has no agent"
        raise FanlaneError(f"{who} follow-up, as {why}. Start a new run.")
    return context.store.comments.put(run.id, replace(comment, lane=name, text=text))


def change(context: Context, run: Run, number: int, text: str) -> None:
    """No text removes it."""
    text = _checked(context, run, text)[0] if text.strip() else ""
    with context.store.database.transaction():
        comment = next((each for each in context.store.comments.of(run.id) if each.id == number), None)
        if comment is None:
            raise UsageError(f"Run {run.id} has no comment {number}. It may have been sent or removed.")
        if text:
            context.store.comments.put(run.id, replace(comment, text=text))
        else:
            context.store.comments.remove(run.id, number)


def waiting(context: Context, run: Run, buffers: Buffers = NO_BUFFERS) -> list[Comment]:
    """Each with its lines as they are now."""
    draft, lanes = _draft(context, run, buffers), listeners(run)
    found = (each for each in context.store.comments.of(run.id) if any(each.waits_for(lane) for lane in lanes))
    return [_placed(each, draft) for each in found]


def worded(comments: Sequence[Comment], lane: str) -> str:
    """For the lane's agent."""
    return "\n\n".join(
        f"Comment on {_subject(each, lane)}:\n{indented(each.quote.split('\n'))}\n{each.text}" for each in comments
    )


def take(context: Context, run: Run, sent: Mapping[str, Iterable[Comment]]) -> None:
    """Call it in the transaction that stores the follow-ups. `sent` has each lane's comments."""
    stored = {each.id: each for each in context.store.comments.of(run.id)}
    for lane, comments in sent.items():
        for comment in comments:
            now = stored.get(comment.id)
            if now is None or now.text != comment.text or not now.waits_for(run.lane(lane)):
                raise FanlaneError("Nothing was sent: the comments have changed meanwhile. Look at them again.")
            stored[now.id] = now = replace(now, sent_to=(*now.sent_to, lane))
            if any(now.waits_for(each) for each in listeners(run)):
                context.store.comments.put(run.id, now)
            else:
                context.store.comments.remove(run.id, now.id)


def _checked(context: Context, run: Run, text: str) -> tuple[str, Keys]:
    if not text.strip():
        raise UsageError("The comment is empty. Say what should change there.")
    keys = guarded_keys(context, configuration(context, run.root), (lane.spec for lane in run.lanes))
    return keyless_text(context, keys, checked_prompt(text, "comment").replace("\r\n", "\n").strip()), keys


def _draft(context: Context, run: Run, buffers: Buffers) -> Draft:
    return WorkingCopy(run.root, buffers).draft(context.home.objects(run.id))


def _on_hunk(context: Context, run: Run, name: str, draft: Draft, keys: Keys) -> Comment:
    offers = context.store.hunks.offers(run.id)
    offer = find_offer(run, offers, name.strip())
    (placed,) = Placement(offers, draft).place(only={offer.hunk.id})
    quote = "\n".join(quoted_hunk(offer.hunk, draft, keys, _MOST_QUOTED))
    lines = outline(draft.text(placed.path) or b"")
    return Comment(None, placed.path, placed.start, placed.end, lines, quote, "", offer.hunk.id, offer.lanes)


def _on_lines(context: Context, run: Run, subject: Lines, draft: Draft, keys: Keys) -> Comment:
    path, content = _file(context, run, subject.file, draft)
    lines, (_, start, end) = split(content), subject
    if end <= start:
        raise UsageError("The last line of the comment comes before its first. Give them in order.")
    # An editor shows one more line after the last ending.
    if start < 0 or end > len(lines) + (not content or content.endswith(b"\n")):
        missing = start + 1 if start < 0 else end
        raise UsageError(f"{shown_path(path)} has no line {missing}: it has {counted(len(lines), 'line')}.")
    quote = "\n".join(quoted(lines[start:end], "", keys, _MOST_QUOTED))
    if SnapshotFiles(run.facts.snapshot).entry(path) is None and is_untracked_secret(path, content):
        context.warn(f"{shown_path(path)} seems to be a secret that lanes do not have, so its lines are not quoted.")
        quote = "(not quoted, as the file seems to be a secret)"
    return Comment(None, path, start, min(end, len(lines)), outline(content), quote, "")


def _file(context: Context, run: Run, name: str, draft: Draft) -> tuple[str, bytes]:
    """`name` is from the current folder, or else from the project's root."""
    places = [Path(os.path.realpath(base / name)) for base in (context.cwd, run.root)]
    paths = [str(each.relative_to(run.root)) for each in places if each.is_relative_to(run.root) and each != run.root]
    if not paths:
        raise UsageError(f"'{shown_path(name)}' is no file in the project of run {run.id}. Name one that is.")
    for path in paths:
        if (content := draft.text(path)) is not None and b"\0" not in content:
            return path, content
    raise UsageError(
        f"Your project has no text file {shown_path(paths[0])}. For a file that a lane adds, comment on its hunk."
    )


def _placed(comment: Comment, draft: Draft) -> Comment:
    """A comment outlasts its file."""
    try:
        content = draft.text(comment.path)
    except (FanlaneError, OSError):
        return comment
    if not content:
        return comment
    start, end = _followed(comment.start, comment.end, comment.outline, now := _outline(content))
    return replace(comment, start=start, end=end, outline=now)


def _subject(comment: Comment, lane: str) -> str:
    path, first, last = shown_path(comment.path), comment.start + 1, comment.end
    if comment.hunk is None:
        return f"{path}, {f'lines {first}-{last}' if last > first else f'line {first}'} of the user's copy"
    whose = "your" if lane in comment.authors else "another agent's"
    return f"{whose} change to {path}" + f", near line {first}" * (not comment.quote.startswith("("))
