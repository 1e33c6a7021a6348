"""The forms in which a file's hunks were accepted: the lane's own, or one that the user adjusted.

A lane adds the lines `x y z`. The user accepts `x`, and then the rest. The latest form is `x y z`, and `x` is an
earlier one, which stands again once an editor has undone the second accept.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from fanlane.model.hunk import Adjustment, Ending, LinesHunk, Offer
from fanlane.review.document import Reading
from fanlane.review.endings import evened
from fanlane.review.lines import Edit, split


class AcceptedForms:
    def __init__(self, newest_first: Sequence[Offer], edits: Mapping[str, Edit], ending: Ending | None) -> None:
        """`edits` are the lanes' own, by hunk id. `ending` is the one that they have been given, if any."""
        self._ending = ending
        self._offers: dict[Edit, list[Offer]] = defaultdict(list)
        self._adjusted: dict[str, dict[Edit, Adjustment]] = {}
        self.readings: dict[Edit, list[Reading]] = {}
        """For the latest forms of hunks that have had others."""
        self.latest = list[Edit]()
        """Newest first. Hunks that were kept together have the same one."""
        for offer in newest_first:
            if own := edits.get(offer.hunk.id):
                self._offers[own].append(offer)
                self.latest.append(self._add_adjusted(offer, own) if offer.adjustments else own)

    def _add_adjusted(self, offer: Offer, own: Edit) -> Edit:
        """Returns its latest form."""

        def edit_with(text: str) -> Edit:
            edit = own._replace(new=tuple(split(text.encode())))
            return evened(edit, self._ending) if self._ending else edit

        forms = self._adjusted[offer.hunk.id] = {}
        for each in offer.adjustments:
            if (edit := edit_with(each.text)) != own and edit not in forms:
                forms[edit] = each
                self._offers[edit].append(offer)
        latest = edit_with(offer.adjustment.text) if offer.adjustment else own
        readings = self.readings.setdefault(latest, [])
        newest = next((each for each in offer.adjustments if each.accept == offer.accepted), None)
        readings.append(Reading(latest.new, latest, newest.passage_after.encode() if newest else b""))
        readings += (Reading(edit.new, edit) for edit in (*forms, own) if edit != latest)
        for each in offer.adjustments:
            stood = None if each.stood is None else edit_with(each.stood)
            passage = each.passage_before.encode() if each is newest else b""
            readings.append(Reading(edit_with(each.replaced).new, stood if stood in (*forms, own) else None, passage))
        # Of two hunks that were kept together, the first may have been in the file before.
        readings.sort(key=lambda reading: reading.stands is None)
        return latest

    def offers(self, edits: Iterable[Edit]) -> list[Offer]:
        """Those of which these are forms."""
        return [offer for edit in edits for offer in self._offers[edit]]

    def adjustment(self, offer: Offer, among: Collection[Edit]) -> Adjustment | None:
        """The offer's adjusted form that is one of these edits."""
        forms = self._adjusted.get(offer.hunk.id)
        return next((each for edit, each in forms.items() if edit in among), None) if forms else None

    def part(self, hunk: LinesHunk, standing: Collection[Edit]) -> Edit | None:
        """What is in the file of a hunk whose other lines are still on offer."""
        forms = self._adjusted.get(hunk.id, {})
        return next((edit for edit, each in forms.items() if each.how == "lines" and edit in standing), None)
