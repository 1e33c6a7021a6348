"""Works out what the project holds once two lanes' additions at one place are both kept.

Lane A turns the lines `a b` into `a x b`, and lane B into `a y b`. Keeping both gives `a x y b`. What is in the file
already comes first, and else the hunk that was named.
"""

from fanlane.model.errors import FanlaneError, again
from fanlane.model.hunk import Adjustment, LinesHunk, Offer
from fanlane.review.accept import rewrite
from fanlane.review.adjust import Adjusted, joined, passages, reviewed_text
from fanlane.review.place import Placed, Placement
from fanlane.review.rivals import can_keep_both
from fanlane.review.typed_text import ended, ending_for


def keep_both(placement: Placement, named: Placed, rival: str | None = None) -> Adjusted:
    """Lays them into the placement's draft. `rival` is needed only to choose among several open ones."""
    rivals = [each for each in placement.place(only=named.rivals) if can_keep_both(named.offer, each.offer)]
    if named.state == "accepted":
        other = _one_of(named, [each for each in rivals if each.state != "accepted"], rival)
        return _after_present(placement, other, [named, *(each for each in rivals if each.state == "accepted")])
    there = [each for each in rivals if each.state == "accepted" or each.is_partly_in]
    if there and rival in (None, *(each.id for each in there)):
        return _after_present(placement, named, there)
    return _after_present(placement, named, [], _one_of(named, rivals, rival))


def _one_of(named: Placed, rivals: list[Placed], wanted: str | None) -> Placed:
    if wanted:
        rivals = [each for each in rivals if each.id == wanted]
    rivals = [each for each in rivals if each.is_open] or rivals
    if not rivals:
        who = f"hunk {wanted} does not" if wanted else "no other lane has an open hunk that would"
        raise FanlaneError(
            f"Both can be kept only where two lanes add lines and remove none, and {who} add lines at the place of "
            f"{named.id}. Edit the hunk instead."
        )
    if rivals[1:]:
        ways = (again(f"Keep it with lane {', '.join(each.offer.lanes)}'s", rival=each.id) for each in rivals)
        raise FanlaneError(
            f"Nothing was written: {len(rivals)} other hunks add lines at that place. Choose one.", *ways
        )
    return rivals[0]


def _after_present(placement: Placement, placed: Placed, there: list[Placed], second: Placed | None = None) -> Adjusted:
    """Puts a hunk after what is `there` of its rivals. With none there, it goes in with a `second`."""
    review, document = reviewed_text(placement, placed)
    hunk = _lines_hunk(placed.offer)
    position = document.land(review.edits[hunk.id])
    displaced = review.forms.offers(position.displaces)
    # A lane's own earlier lines give way, as long as they are as it wrote them.
    is_clear = not (placed.reason or position.meets_typing)
    if position.restored or not (there or is_clear):
        raise FanlaneError(
            f"Both cannot be kept: {placed.reason or 'you have edited these lines'}. Edit the hunk instead."
        )
    old, own = document.current[position.edit.start : position.edit.end], review.edits[hunk.id].new
    lines = [*own, *review.edits[second.id].new] if second else [*old, *own]
    ending, is_last = ending_for(document.current, lines), position.edit.end == len(document.current)
    lines = ended(lines, ending, is_last_open=is_last)
    rewrite(placement.draft, review.path, document.with_edits([position.edit._replace(new=tuple(lines))]))

    text = joined(ended(lines, ending, is_last_open=hunk.end == len(document.base)))
    # A hunk whose lane has gone is among the displaced, and no longer among the rivals.
    kept = [second.offer] if second else [*(each.offer for each in there), *displaced]
    forms, around = {}, passages(document.current, position.edit.start, position.edit.end, lines)
    for offer in (*kept, placed.offer):
        form = review.forms.adjustment(offer, document.standing)
        stood = form.text if form else _lines_hunk(offer).text if offer in displaced else None
        is_edited = form and form.how != "both"
        forms[offer.hunk.id] = Adjustment("edited" if is_edited else "both", text, joined(old), stood, *around)
    shown = placed._replace(
        start=position.edit.start, end=position.edit.end, old_text=joined(old), new_text=joined(lines)
    )
    drops_rest = any(each.is_partly_in for each in there)
    return Adjusted(shown, old, lines, list(forms), review.displaced_by(position), forms, drops_rest)


def _lines_hunk(offer: Offer) -> LinesHunk:
    assert isinstance(offer.hunk, LinesHunk)
    return offer.hunk
