"""A review held in memory: a snapshot, some lanes' trees, and the project as the user has it now."""

from dataclasses import replace

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change, Entry, Mode, blob_id
from fanlane.model.hunk import Offer
from fanlane.review.accept import accept
from fanlane.review.adjust import SomeLines, Typed, adjust
from fanlane.review.cut import cut
from fanlane.review.draft import Draft
from fanlane.review.keep_both import keep_both
from fanlane.review.place import Placement, place
from fanlane.review.reversals import with_reversals
from fanlane.review.take_back import take_back


class MemoryBlobs(dict):
    def put(self, content):
        self[blob_id(content)] = content
        return blob_id(content)

    def read(self, oid):
        return self[oid]

    def chunks(self, oid):
        yield self[oid]


def lines(words):
    return "".join(f"{word}\n" for word in words.split()).encode()


class Review:
    """A tree maps each path to its bytes, or to (mode, bytes)."""

    def __init__(self, base, lanes, now=None, folder=""):
        self.blobs, self.base, self.folder = MemoryBlobs(), base, folder
        self.tree = dict(base if now is None else now)
        self.offers, self.history, self.cuts = {}, [], {}
        for lane, tree in lanes.items():
            self.propose(lane, tree)

    def propose(self, lane, tree):
        paths = [path for path in sorted({*self.base, *tree}) if self.base.get(path) != tree.get(path)]
        changes = [Change(path, self._entry(self.base.get(path)), self._entry(tree.get(path))) for path in paths]
        self.cuts[lane] = cut(changes, self.blobs, self.folder)
        hunks = with_reversals(lane, self.cuts[lane], self.offers.values(), Review(self.base, {}), self.blobs)
        for key, offer in self.offers.items():
            if lane in offer.lanes:
                others = tuple(each for each in offer.lanes if each != lane)
                self.offers[key] = replace(offer, lanes=others, former_lanes=(*offer.former_lanes, lane))
        for hunk in hunks:
            offer = self.offers.get(hunk.id, Offer(hunk, ()))
            former = tuple(each for each in offer.former_lanes if each != lane)
            self.offers[hunk.id] = replace(offer, lanes=(*offer.lanes, lane), former_lanes=former)

    def _entry(self, file):
        if file is None:
            return None
        mode, content = file if isinstance(file, tuple) else (Mode.FILE, file)
        return Entry(mode, self.blobs.put(content), len(content))

    def entry(self, path):
        return self._entry(self.tree.get(path))

    def read(self, path):
        return self.blobs.read(self.entry(path).oid)

    def placed(self, lane=None):
        return place(self.offers.values(), Draft(self, self.blobs), lane)

    def states(self, lane=None):
        return [each.state for each in self.placed(lane)]

    def accept(self, *chosen, theirs=False):
        """Takes lanes or hunk ids. Returns the file `f`."""
        ids = {key for key, offer in self.offers.items() if key in chosen or set(chosen) & set(offer.lanes)}
        draft = Draft(self, self.blobs)
        return self._record(draft, accept(Placement(self.offers.values(), draft), ids, theirs=theirs))

    def adjust(self, chosen, text=None, added=None, removed=None):
        """Takes a hunk id, or a lane for its first hunk."""
        return self._adjust(adjust, chosen, SomeLines(added, removed) if text is None else Typed(text))

    def keep_both(self, chosen, rival=None):
        return self._adjust(keep_both, chosen, rival)

    def _adjust(self, verb, chosen, how):
        placement = Placement(self.offers.values(), Draft(self, self.blobs))
        placed = next(each for each in placement.place() if chosen in (each.id, *each.offer.lanes))
        done = verb(placement, placed, how)
        content = self._record(placement.draft, [done])
        for key, form in done.forms.items():
            forms = replace(form, accept=len(self.history)), *self.offers[key].adjustments
            self.offers[key] = replace(self.offers[key], adjustments=forms)
        return content

    def _record(self, draft, steps):
        self.history.append((draft.changes(), dict(self.offers)))
        for step in steps:
            numbers = dict.fromkeys(step.displaced) | dict.fromkeys(step.taken, len(self.history))
            self.offers |= {key: replace(self.offers[key], accepted=number) for key, number in numbers.items()}
        return self._write(draft)

    def undo(self):
        draft = Draft(self, self.blobs)
        left = take_back(self.history[-1][0], draft)
        if left.edited or left.moved:
            raise FanlaneError(f"later edits to {', '.join(left.edited + left.moved)}")
        _, self.offers = self.history.pop()
        return self._write(draft)

    def _write(self, draft):
        contents = {change: change.new and draft.read(change.new.oid) for change in draft.changes()}
        for change, content in contents.items():
            if change.new is None:
                del self.tree[change.path]
            else:
                self.blobs.put(content)
                self.tree[change.path] = content if change.new.mode == Mode.FILE else (change.new.mode, content)
        return self.tree.get("f")

    def type(self, words):
        self.tree["f"] = lines(words)


def reviewing(base, lanes, buffer=None):
    """A review of the one file `f`, whose lines are given as words."""
    now = None if buffer is None else {"f": lines(buffer)}
    return Review({"f": lines(base)}, {lane: {"f": lines(text)} for lane, text in lanes.items()}, now)
