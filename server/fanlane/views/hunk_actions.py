"""What the user can do with one hunk, and with its file. Each action holds ids and no edit."""

from collections.abc import Iterator
from typing import Any

from fanlane.model.run import Run
from fanlane.protocol import wire
from fanlane.service.confirming import stage
from fanlane.service.review.situation import Situation
from fanlane.views import words
from fanlane.views.actions import action
from fanlane.views.drawing import Drawing, Rival
from fanlane.views.hunks import link_text


def accept(run: str, hunk: wire.Hunk, title: str, *, id: str = "accept", **more: Any) -> wire.Action:
    """One that needs the user's consent is previewed first."""
    consents = {"theirs": hunk.state == "conflict", "allow_secrets": "secret" in hunk.flags}
    given = {name: True for name, needed in consents.items() if needed}
    return action(id, title, "accept", None, confirm=bool(given), run=run, hunks=[hunk.id], **given, **more)


def accept_with_needs(run: str, hunk: wire.Hunk, lane: str | None, title: str) -> wire.Action:
    """A shared hunk's needs are those of the lane in view."""
    seen_from = {"lane": lane} if lane in hunk.lanes else {}
    return accept(run, hunk, title, id="accept-with-needs", with_needs=True, **seen_from)


def keep_both(run: str, hunk: wire.Hunk, rival: Rival, title: str, *, is_unseen: bool = False) -> wire.Action:
    consent = {"allow_secrets": True} if "secret" in hunk.flags else {}
    named = {"run": run, "hunk": hunk.id, "both": True, "rival": rival.id, **consent}
    return action("keep-both", title, "adjust", None, confirm=is_unseen or bool(consent), **named)


def reject(run: str, hunk: wire.Hunk, title: str) -> wire.Action:
    return action("reject", title, "reject", run=run, hunks=[hunk.id])


def show(run: str, hunk: wire.Hunk, title: str) -> wire.Action:
    return action("both-sides" if hunk.state == "conflict" else "diff", title, "diff", run=run, hunk=hunk.id)


def take_file(run: Run, path: str, lane: str, title: str) -> wire.Action:
    named = {"lane": lane, "files": [str(run.root / path)], "offered_for": stage(run, lane, with_work=True)}
    return action("take-file", title, "accept", None, confirm=False, run=run.id, instead=True, **named)


def hunk_actions(
    run: Run, lane: str | None, drawing: Drawing, situation: Situation, *, sees_rivals: bool
) -> Iterator[wire.Action]:
    hunk, is_conflict = drawing.look, drawing.look.state == "conflict"
    if hunk.state != "accepted":
        lacking = [link_text(link, hunk.path) for link in drawing.links if link.hunk not in situation.accepted]
        if lacking:
            yield accept_with_needs(run.id, hunk, lane, f"Accept with what it needs: {words.listed(lacking, 3)}")
        if is_conflict:
            yield accept(run.id, hunk, "Take the lane's side", id="theirs")
        else:
            yield accept(run.id, hunk, "Accept it alone" if lacking else "Accept it")
        for rival in drawing.standing.fits_with:
            is_unseen = not sees_rivals and rival.id not in situation.accepted
            title = f"Keep both this and the hunk from {words.lanes_named(rival.lanes)}"
            yield keep_both(run.id, hunk, rival, title, is_unseen=is_unseen)
    yield show(run.id, hunk, "Show both sides" if is_conflict else "Show it as a diff")
    for each in situation.file_lanes:
        yield take_file(run, hunk.path, each, f"Take this file from lane {each} ({words.agent(run.lane(each))})")
    if hunk.state == "rejected":
        yield action("restore", "Offer it again", "restore", run=run.id, hunks=[hunk.id])
    elif hunk.state != "accepted":
        yield reject(run.id, hunk, "Reject it, and keep what is there" if is_conflict else "Reject it")
