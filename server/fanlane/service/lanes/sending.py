"""A follow-up: the user's words and waiting comments go to lanes, now or when each is free."""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from fanlane.fs.remove import remove_tree
from fanlane.model.attachment import Attachment
from fanlane.model.comment import Comment
from fanlane.model.errors import FanlaneError, UsageError, again, instead
from fanlane.model.lane import FollowUp, Lane, Steer
from fanlane.model.run import Run
from fanlane.runner.launch import Secrets
from fanlane.runner.next_turn import begin_turn
from fanlane.service.context import Context
from fanlane.service.lanes import comments
from fanlane.service.lanes.follow_ups import current_specs
from fanlane.service.lanes.holding import is_free
from fanlane.service.review.seen import note_look
from fanlane.service.review.working_copy import NO_BUFFERS, Buffers
from fanlane.service.runs import find_run, follow
from fanlane.service.start import attachments
from fanlane.service.start.request import checked_prompt
from fanlane.service.start.starting import handed_to_runner

type Outcome = Literal["started", "waiting", "steering", "steered", "cannot steer"]
"""`steering` is still on its way to an agent that is starting. With `cannot steer`, it waits its turn."""

_STEER_SECONDS = 20


@dataclass(frozen=True)
class Wish:
    text: str = ""
    budget: float | None = None
    """Replaces each lane's cap, which counts all its turns."""
    steer: bool = False
    refresh: Literal["no", "tell", "ask", "first"] = "no"
    """With `tell`, the result says whether the project has moved on."""
    attachments: Sequence[Attachment] = ()
    held_back: bool = False
    """Also send what is held back. Without this, that goes only if there is nothing else to send."""


@dataclass(frozen=True)
class Sent:
    run: Run
    outcomes: Mapping[str, Outcome]
    comments: int
    has_moved_on: bool


@dataclass(frozen=True)
class _Message:
    """All that goes to one lane."""

    follow_up: FollowUp
    comments: Sequence[Comment]
    held: Sequence[FollowUp]


def follow_up(context: Context, run: Run, lane: str | None, wish: Wish, buffers: Buffers = NO_BUFFERS) -> Sent:
    """A refusal sends nothing to any lane, and leaves the comments waiting."""
    text = checked_prompt(wish.text, "follow-up") if wish.text.strip() else ""
    waiting = comments.waiting(context, run, buffers)
    # Words to every lane do not start those that the run did without, and are not for a referee.
    chosen = [each for each in run.chosen(lane) if not (each.unstarted or each.is_referee)] or run.chosen(lane)
    has_news = {each.id for each in chosen if text or wish.attachments or any(it.waits_for(each) for it in waiting)}
    has_news |= {each.id for each in run.chosen(lane) if each.is_referee and any(it.waits_for(each) for it in waiting)}
    resumes = wish.held_back or not has_news
    lanes = [each for each in run.chosen(lane) if each.id in has_news or (resumes and each.held_back)]
    if not lanes:
        raise UsageError('The follow-up is empty, and no comment waits. Say what to do, like "Add a test for it".')
    specs, keys, text = current_specs(context, run, lanes, None, text)
    files, notes = attachments.without_keys(wish.attachments, keys.guarded)
    messages = {}
    for each, spec in zip(lanes, specs, strict=True):
        _check_not_open(run, each)
        own, held = [it for it in waiting if it.waits_for(each)], each.held_back if resumes else ()
        words = "\n\n".join(filter(None, (*(it.text for it in held), text, comments.worded(own, each.id))))
        words = attachments.mentioning(words, files, spec)
        words = checked_prompt(keys.guarded.hidden_in(words), "follow-up, with its comments," if own else "follow-up")
        budget = wish.budget or next((it.budget for it in reversed(held) if it.budget), None)
        new = FollowUp(secrets.token_hex(4), words, spec.installed, spec.payers, budget)
        attached = (*(name for it in held for name in it.attached), *([new.id] if files else []))
        messages[each.id] = _Message(replace(new, attached=attached), own, held)
    note_look(context, run, messages, if_first=True)
    run, has_moved_on = _refreshed(context, run, lanes, wish, buffers)
    for note in notes:
        context.warn(note)
    for name, message in messages.items():
        attachments.set_aside(context.home.lane(run.id, name), message.follow_up.id, files)
    outcomes, token = _hand_over(context, run, messages, keys, steer=wish.steer)
    run = find_run(context, run.id)
    if steering := {name: messages[name].follow_up.id for name in outcomes if outcomes[name] == "steering"}:
        run, steered = _wait_for_steering(context, run, steering, token)
        outcomes |= steered
    return Sent(run, outcomes, len({it.id for each in messages.values() for it in each.comments}), has_moved_on)


def drop(context: Context, run: Run, lane: str | None) -> list[str]:
    """Takes back the follow-ups that have not had their turn. Returns their texts."""
    with context.store.database.transaction():
        lanes = [each for each in (context.store.runs.get(run.id) or run).chosen(lane) if each.waiting]
        for each in lanes:
            context.store.runs.update_lane(run.id, each.id, waiting=())
    if not lanes:
        raise FanlaneError("No follow-up waits. To stop one that has begun, cancel its lane.")
    for each in lanes:
        for name in (name for it in each.waiting for name in it.attached):
            remove_tree(context.home.lane(run.id, each.id).attached_to(name))
    return list(dict.fromkeys(it.text for each in lanes for it in each.waiting))


def _check_not_open(run: Run, lane: Lane) -> None:
    """Only the user ends a shell or a kept sandbox, so they would be waiting for themselves."""
    if lane.is_held and lane.has_ended:
        raise FanlaneError(
            f"Lane {lane.id} is still in use. Wait for it, or cancel it.",
            instead("Fork it, which need not wait", "fork", run=run.id, lane=lane.id, text=...),
        )


def _refreshed(context: Context, run: Run, lanes: Sequence[Lane], wish: Wish, buffers: Buffers) -> tuple[Run, bool]:
    """Also says whether lanes are left on earlier code. One that is busy keeps its files."""
    names = [each.id for each in lanes if is_free(each) and not each.uncollected]
    if wish.refresh == "first" and (busy := [each.id for each in lanes if not is_free(each)]):
        context.warn(f"Lane {', '.join(busy)} is busy, so it is not refreshed. Refresh it once it has ended.")
    if wish.refresh == "no" or not names:
        return run, False
    from fanlane.service.lanes.refreshing import has_moved_on, refresh_lanes

    if wish.refresh == "first":
        done = refresh_lanes(context, run, names, buffers, checks=len(names) < len(run.lanes))
        for line in done.losses:
            context.warn(line)
        return done.run, False
    is_behind = has_moved_on(context, run, names, buffers)
    if is_behind and wish.refresh == "ask":
        raise FanlaneError(
            f"Nothing was sent yet: your project has changed since lane {', '.join(names)} got its files.",
            again("Refresh first", refresh="first"),
            again("Send it without refreshing", refresh="no"),
        )
    return run, is_behind


def _hand_over(
    context: Context, run: Run, messages: Mapping[str, _Message], keys: Secrets, *, steer: bool
) -> tuple[dict[str, Outcome], str]:
    """Also returns the new runner's lease."""
    with handed_to_runner(context, run.id, keys, follows_up=True) as lease:
        run = context.store.runs.get(run.id) or run
        comments.take(context, run, {name: each.comments for name, each in messages.items()})
        outcomes = {
            name: _store(context, run, run.lane(name), message, lease.token, steer=steer)
            for name, message in messages.items()
        }
    return outcomes, lease.token


def _store(context: Context, run: Run, lane: Lane, message: _Message, runner: str, *, steer: bool) -> Outcome:
    store, new = context.store, replace(message.follow_up, runner=runner)
    if any(each not in lane.waiting for each in message.held):
        raise FanlaneError(f"Nothing was sent: what was held back for lane {lane.id} has been sent or dropped.")
    lane = lane.without(*(each.id for each in message.held))
    if not lane.is_busy and not lane.next_up:
        begin_turn(store, run.id, lane, new)
        return "started"
    # Only ACP has a way into a turn, and a turn's budget and mounts are fixed when it begins.
    can_steer = lane.spec.installed is not None and lane.spec.installed.mode == "acp"
    can_steer = can_steer and new.budget is None and not new.attached
    steers = steer and can_steer and not lane.has_ended and lane.state != "checking"
    store.runs.put_lane(run.id, replace(lane, waiting=(*lane.waiting, replace(new, steers=steers))))
    if steers:
        store.runs.order(lane.runner, lane.id, Steer(new.id))
    return "steering" if steers else "cannot steer" if steer else "waiting"


def _wait_for_steering(
    context: Context, run: Run, steering: Mapping[str, str], runner: str
) -> tuple[Run, dict[str, Outcome]]:
    def outcome(lane: Lane) -> Outcome:
        own = next((each for each in lane.waiting if each.id == steering[lane.id]), None)
        if own is None:
            return "started" if lane.runner == runner else "steered"
        return "steering" if own.steers and not lane.has_ended and lane.state != "checking" else "cannot steer"

    def outcomes(now: Run) -> dict[str, Outcome]:
        return {name: outcome(now.lane(name)) for name in steering}

    deadline = time.monotonic() + _STEER_SECONDS
    *_, run = follow(context, run, lambda now: "steering" not in outcomes(now).values() or time.monotonic() > deadline)
    return run, outcomes(run)
