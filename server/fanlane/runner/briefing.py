"""What an agent hears besides the user's words: what became of its hunks, and what became of its lane."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from fanlane.keep.worktree import Worktree
from fanlane.model.files import Blobs, Damaged
from fanlane.model.hunk import Adjustment, Hunk, LinesHunk
from fanlane.model.keys import NO_KEYS, Keys
from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.model.text import shown_path
from fanlane.review.draft import Draft
from fanlane.review.lines import split
from fanlane.review.place import Placed, place
from fanlane.review.quoting import gist, indented, quoted, quoted_hunk
from fanlane.store.store import Store
from fanlane.store.unsaved import UnsavedFiles, others_records

_UNCHANGED = "These decisions are in their own copy, and have not changed your files."
_MOST_CHARACTERS = 24_000
# What an agent can learn most from comes first, and is quoted at most length.
_OUTCOMES = {
    "edited": ("Accepted, with edits,", 40),
    "rejected": ("Rejected", 20),
    "undecided": ("Took back the decision on", 3),
    "accepted": ("Accepted", 3),
}


@dataclass(frozen=True)
class _Decision:
    hunk: Hunk
    outcome: str
    adjustment: Adjustment | None = None

    @property
    def mark(self) -> str:
        """Changes when the user's own version does."""
        if self.adjustment is None:
            return self.outcome
        return hashlib.sha256(ascii(self.adjustment.text).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Briefing:
    parts: tuple[str, ...]
    told: Mapping[str, str]
    notices: tuple[str, ...]

    @property
    def headlines(self) -> list[str]:
        """For the transcript: the first line of each thing that it tells."""
        return [part.partition("\n")[0] for part in self.parts]

    def mark_heard(self, store: Store, run: str, lane: str) -> None:
        """Until then, a turn that fails to reach the agent leaves it all for the next."""
        with store.database.transaction():
            store.lane_records.put_told(run, lane, self.told)
            store.runs.change_lane(
                run, lane, lambda now: replace(now, to_tell=tuple(it for it in now.to_tell if it not in self.notices))
            )


def briefing(store: Store, run: Run, lane: Lane, keys: Keys) -> Briefing:
    # A fork has no hunks of its own yet, and goes on with its parent's conversation.
    text, told = _news(store, run, lane.parent if lane.parent and lane.turn == 1 else lane.id, keys)
    return Briefing(tuple(keys.hidden_in(part) for part in (*lane.to_tell, text) if part), told, lane.to_tell)


def keep_decisions(store: Store, run: Run, lane: Lane, keys: Keys = NO_KEYS) -> None:
    """Words the decisions now, for the next turn. A refresh is about to make accepted hunks part of the base."""
    text, told = _news(store, run, lane.id, keys)
    if text:
        with store.database.transaction():
            store.lane_records.put_told(run.id, lane.id, told)
            store.runs.change_lane(run.id, lane.id, lambda now: replace(now, to_tell=(*now.to_tell, text)))


def _news(store: Store, run: Run, lane: str, keys: Keys) -> tuple[str, dict[str, str]]:
    """Also returns all that the agent will then have been told."""
    told, offers = store.lane_records.told(run.id, lane), store.hunks.offers(run.id)
    if not told and not any(each.accepted or each.is_rejected(lane) for each in offers if lane in each.lanes):
        return "", told
    blobs, unsaved = store.home.objects(run.id), others_records(store.home)
    placed = place(offers, Draft(Worktree(run.root), blobs), lane)
    news, now, copies = [], dict(told), dict[str, int]()
    for decision in (_decision(run, lane, each, unsaved) for each in placed):
        # A lane may make the same change in several places of a file.
        digest = gist(decision.hunk)
        copies[digest] = copies.get(digest, 0) + 1
        if told.get(name := f"{digest}.{copies[digest]}", "undecided") != decision.mark:
            news.append(decision)
            now[name] = decision.mark
    news.sort(key=lambda each: list(_OUTCOMES).index(each.outcome))
    introduction = f"The user has reviewed your changes: {_tally(news)}.\n{_UNCHANGED}"
    return "\n\n".join([introduction, *_worded(news, blobs, keys)]) if news else "", now


def _tally(decisions: list[_Decision]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in Counter(each.outcome for each in decisions).items())


def _decision(run: Run, lane: str, placed: Placed, unsaved: UnsavedFiles) -> _Decision:
    """The files say what is accepted, but for those that an editor has not saved."""
    offer, undone = placed.offer, unsaved.get(run.root / placed.path)
    if undone is None:
        is_in, adjustment = placed.state == "accepted" or placed.is_partly_in, placed.adjustment
    else:
        is_in, adjustment = offer.accepted is not None and placed.id not in undone, offer.adjustment
    if is_in:
        return _Decision(offer.hunk, "edited" if adjustment else "accepted", adjustment)
    return _Decision(offer.hunk, "rejected" if offer.is_rejected(lane) else "undecided")


def _worded(news: list[_Decision], blobs: Blobs, keys: Keys) -> Iterator[str]:
    size = 0
    for index, decision in enumerate(news):
        if size > _MOST_CHARACTERS:
            yield f"Not shown: {_tally(news[index:])}."
            return
        hunk, (verb, most) = decision.hunk, _OUTCOMES[decision.outcome]
        line = f", near line {hunk.start + 1}" if isinstance(hunk, LinesHunk) else ""
        text = f"{verb} your change to {shown_path(hunk.path)}{line}:"
        with suppress(Damaged):
            text += "\n" + indented(quoted_hunk(hunk, blobs, keys, most))
        if decision.adjustment:
            theirs = indented(quoted(split(decision.adjustment.text.encode(errors="replace")), "", keys, most))
            text += f"\nThe user's version:\n{theirs}" if theirs else "\nThe user's version has no lines there."
        size += len(text)
        yield text
