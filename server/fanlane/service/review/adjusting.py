"""Accepting one hunk in another form: some of its lines, an edited text, or together with a rival."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fanlane.model.errors import FanlaneError, UsageError, again, instead
from fanlane.model.hunk import Flag, Offer
from fanlane.model.run import Accept, Run
from fanlane.model.secrets import has_secret
from fanlane.model.text import byte_size, encodable, shown_path
from fanlane.review import adjust as arithmetic
from fanlane.review.adjust import Adjusted, SomeLines, Typed
from fanlane.review.hazards import runs_on_host
from fanlane.review.keep_both import keep_both
from fanlane.review.lines import TEXT_LIMIT
from fanlane.review.place import Placed, Placement
from fanlane.service.confirming import NOT_ASKED, GoAhead, fingerprint
from fanlane.service.context import Context
from fanlane.service.review.accepting import warnings_for
from fanlane.service.review.applying import NO_EDITOR, Editor, apply
from fanlane.service.review.choosing import find_offer
from fanlane.service.review.intents import Writing, finish_writes
from fanlane.service.review.working_copy import NO_BUFFERS, Buffers, WorkingCopy


@dataclass(frozen=True)
class Both:
    rival: str | None = None


type Form = SomeLines | Typed | Both


@dataclass(frozen=True)
class Adjusting:
    hunk: str
    form: Form
    allow_secrets: bool = False


def form_of(
    text: str | None, added: Sequence[int] | None, removed: Sequence[int] | None, both: bool, rival: str | None
) -> Form:
    has_lines = added is not None or removed is not None
    if (text is not None) + has_lines + (both or bool(rival)) != 1:
        raise UsageError("Say in one way how to adjust the hunk: choose some of its lines, give a text, or keep both.")
    if text is None:
        return SomeLines(added, removed) if has_lines else Both(rival)
    if "\0" in text or encodable(text) != text:
        raise UsageError("The text is not UTF-8, or holds a null character. Take that out, then try again.")
    if len(text.encode()) > TEXT_LIMIT:
        raise UsageError(f"The text is larger than {byte_size(TEXT_LIMIT)}. Accept the hunk, then edit the file.")
    return Typed(text)


def one_hunk(context: Context, run: Run, name: str, buffers: Buffers = NO_BUFFERS) -> tuple[Placed, Placement]:
    """As it is placed now."""
    return _place(context, run, name, WorkingCopy(run.root, buffers))


def _place(context: Context, run: Run, name: str, seen: WorkingCopy) -> tuple[Placed, Placement]:
    finish_writes(context, run.root)
    placement = Placement(context.store.hunks.offers(run.id), seen.draft(context.home.objects(run.id)))
    (placed,) = placement.place(only={find_offer(run, placement.offers, name).hunk.id})
    return placed, placement


def to_edit(context: Context, run: Run, name: str) -> tuple[str, str, str]:
    """A hunk's text, its path, and the `shown` to send with the edited text. Refuses a hunk that cannot be edited."""
    context.check_own(run)
    placed, placement = one_hunk(context, run, name)
    _check_open(placed)
    return arithmetic.editable_text(placement, placed), placed.path, _starting_point(placed, placement)


def _starting_point(placed: Placed, placement: Placement) -> str:
    """A fingerprint of the lines that an adjustment replaces. It can be taken before the user has typed their text."""
    entry = placement.draft.entry(placed.path) if placed.offer.hunk.kind == "file" else None
    return fingerprint(placed.id, placed.old_text, placed.new_text, entry and entry.oid)


def adjust(
    context: Context,
    run: Run,
    asked: Adjusting,
    go: GoAhead = NOT_ASKED,
    editor: Editor = NO_EDITOR,
    *,
    dry_run: bool = False,
) -> Writing:
    context.check_own(run)
    agreed = go

    def plan(buffers: Buffers, _: object) -> Writing:
        nonlocal agreed
        writing = _plan(context, run, asked, WorkingCopy(run.root, buffers), agreed)
        # If a keystroke gets in first, the next try must not overwrite it.
        agreed = GoAhead(shown=writing.fingerprint)
        return writing

    return apply(context, run.root, plan, go, editor, dry_run=dry_run)


def _plan(context: Context, run: Run, asked: Adjusting, seen: WorkingCopy, go: GoAhead) -> Writing:
    placed, placement = _place(context, run, asked.hunk, seen)
    if isinstance(asked.form, Both):
        rival = asked.form.rival and find_offer(run, placement.offers, asked.form.rival).hunk.id
        done = keep_both(placement, placed, rival)
        go.check(shown := fingerprint(done.taken, done.before, done.after))
    else:
        go.check(shown := _starting_point(placed, placement))
        done = _adjusted(run, placement, placed, asked.form)
    written = _flagged(done)
    if "secret" in written.offer.hunk.flags and not asked.allow_secrets:
        raise FanlaneError(
            f"Nothing was written: something like a secret would be added to {shown_path(written.path)}. "
            "Look at it first.",
            again("Accept it all the same", allow_secrets=True, shown=shown),
        )
    offers, changes = {each.hunk.id: each for each in placement.offers}, tuple(placement.draft.changes())
    displaced = {name: number for name in done.displaced if (number := offers[name].accepted)}
    summary = f"{_what(asked.form, done, [offers[name] for name in done.taken])} of run {run.id}"
    entry = Accept(run.id, summary, changes, tuple(done.taken), displaced, adjusted=done.forms)
    warnings = [*_left_over(done), *warnings_for(run, [written], changes)]
    return Writing(
        run.root, entry, changes, placement.draft, seen, shown, chosen=(written,), warnings=tuple(warnings), is_mix=True
    )


def _check_open(placed: Placed) -> None:
    if placed.state == "accepted":
        raise FanlaneError(f"Hunk {placed.id} is in {shown_path(placed.path)} already. Edit it there, or undo it.")


def _adjusted(run: Run, placement: Placement, placed: Placed, form: SomeLines | Typed) -> Adjusted:
    _check_open(placed)
    try:
        return arithmetic.adjust(placement, placed, form)
    except arithmetic.Unchanged as error:
        raise FanlaneError(str(error), instead("Reject the hunk", "reject", run=run.id, hunks=[placed.id])) from None


def _flagged(done: Adjusted) -> Placed:
    """The hunk with the flags of what is really written. Its lane's secret may be gone, or the user's added."""
    placed, added = done.placed, done.added_text
    hunk = placed.offer.hunk
    flags: list[Flag] = [flag for flag in hunk.flags if flag != "secret"]
    if has_secret(placed.path, added):
        flags.append("secret")
    if "runs-on-host" not in flags and runs_on_host(placed.path, added):
        flags.append("runs-on-host")
    return placed._replace(offer=replace(placed.offer, hunk=replace(hunk, flags=tuple(flags))))


def _what(form: Form, done: Adjusted, taken: Sequence[Offer]) -> str:
    lanes = list(dict.fromkeys(lane for each in taken for lane in each.lanes or each.former_lanes))
    source = f"from {'lane' if len(lanes) == 1 else 'lanes'} {', '.join(lanes)}"
    if isinstance(form, Both):
        return f"{len(taken)} hunks at one place {source}"
    if not done.forms:
        return f"1 hunk {source}"
    return f"{'part of 1 hunk' if isinstance(form, SomeLines) else '1 edited hunk'} {source}"


def _left_over(done: Adjusted) -> list[str]:
    if done.drops_rest:
        return ["The lines that you did not take are dropped. Undo offers them again."]
    if any(form.how == "lines" for form in done.forms.values()):
        return [f"The rest of hunk {done.placed.id} stays on offer."]
    return []
