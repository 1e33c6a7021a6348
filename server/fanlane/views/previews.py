"""Words a run's pictures, for the comparison."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

from fanlane.model.preview import BASE, Shot
from fanlane.model.run import Run
from fanlane.model.text import counted, encodable, one_line
from fanlane.protocol import wire
from fanlane.views import markdown, words
from fanlane.views.actions import action
from fanlane.views.titles import agent_names

if TYPE_CHECKING:
    from fanlane.service.previews.gallery import Album, Gallery

_KINDS = {"exception": "Uncaught", "console": "Console", "request": "Request"}


def previews(run: Run, gallery: "Gallery") -> wire.Previews:
    missing = action("previews-missing", "Take the missing pictures", "preview", run=run.id, show=False)
    again = action("previews-again", "Take the pictures again", "preview", run=run.id, again=True, show=False)
    return wire.Previews(
        command=one_line(gallery.app.command, 400),
        settled=not run.is_photographing and not run.is_running,
        pages=[
            wire.PagePictures(
                path=one_line(path), pictures=[_picture(run, gallery, album, page) for album in gallery.albums]
            )
            for page, path in enumerate(gallery.app.pages)
        ],
        actions=[missing] if gallery.is_lacking else [] if run.is_photographing else [again],
    )


def _picture(run: Run, gallery: "Gallery", album: "Album", page: int) -> wire.Picture:
    base, lane = gallery.albums[0], None if album.id == BASE else album.id
    title = words.joined(f"Lane {lane}", agent_names(run)[lane]) if lane else "Base"
    if album.preview is None:
        why = {
            "busy": "No picture until the lane has ended" if lane else "No picture until a lane has started",
            "taking": "Taking the picture…",
        }.get(album.state, "No current picture")
        summary = [wire.Phrase(text=why, tone="muted")]
        return wire.Picture(
            lane=lane, title=title, state="missing" if album.state == "missing" else "waiting", summary=summary
        )
    shot, of_base = album.preview.shots[page], base.preview.shots[page] if lane and base.preview else None
    known = {(each.kind, each.text) for each in of_base.errors} if of_base else set()
    errors = [
        wire.PageError(**asdict(each), label=_KINDS[each.kind], on_base=(each.kind, each.text) in known)
        for each in shot.errors
    ]
    new = sum(not each.on_base for each in errors)
    twin = next(each for each in gallery.albums if each.key == album.key)
    live = action(f"live-{album.id}-{page + 1}", "Open live", "live", run=run.id, lane=album.id, page=page + 1)
    return wire.Picture(
        lane=lane,
        title=title,
        state="failed" if shot.problem else "taken",
        summary=[*_look(shot, album, twin), *_errors(new, len(errors) - new, is_compared=of_base is not None)],
        file=None if shot.problem else encodable(str(album.pictures[page])),
        width=shot.width,
        height=shot.height,
        regions=[wire.Region(**asdict(each)) for each in shot.regions or ()],
        errors=sorted(errors, key=lambda each: each.on_base),
        notes=list(_notes(run, shot, album, base)),
        output=album.preview.output.strip() if shot.problem or (lane and new) else "",
        live=None if shot.problem else live,
    )


def _look(shot: Shot, album: "Album", twin: "Album") -> Iterator[wire.Phrase]:
    """`twin` is the first with the same pictures."""
    if shot.problem:
        yield wire.Phrase(text=shot.problem[0].upper() + shot.problem[1:], tone="bad")
    elif album.id == BASE:
        yield wire.Phrase(text="Without any lane's changes", tone="muted")
    elif twin.id == BASE:
        yield wire.Phrase(text="It changed no file", tone="muted")
    elif shot.regions is None:
        yield wire.Phrase(text="The base has no picture to compare it with", tone="muted")
    elif shot.regions:
        yield wire.Phrase(text=counted(len(shot.regions), "changed region"), tone="plain")
    else:
        yield wire.Phrase(text="It looks like the base", tone="muted")
    if twin.id not in (BASE, album.id):
        yield wire.Phrase(text=f"the same work as lane {twin.id}", tone="muted")


def _errors(new: int, old: int, *, is_compared: bool) -> Iterator[wire.Phrase]:
    if new:
        yield wire.Phrase(
            text=counted(new, "new error" if is_compared else "error"), tone="bad" if is_compared else "plain"
        )
    if old:
        yield wire.Phrase(text=f"{counted(old, 'error')} that the base has too", tone="muted")


def _notes(run: Run, shot: Shot, album: "Album", base: "Album") -> Iterator[str]:
    assert album.preview
    if shot.more_errors:
        yield f"The list leaves out {counted(shot.more_errors, 'more error')}."
    if not shot.is_steady:
        yield "The page kept moving, so a marked region may be no change."
    if shot.is_cut:
        yield f"The page goes on below these {shot.height:,} pixels."
    told = base.preview.denied if base.preview and album is not base else ()
    if denied := [host for host in album.preview.denied if host not in told]:
        yield f"It was denied {words.listed(denied)}. To allow a host, add it to network.allow."
    if album.id != BASE and run.lane(album.id).conflicts:
        yield "Where it conflicts with your newer work, this has the lane's side."


def summary(picture: wire.Picture) -> str:
    return ", ".join(each.text for each in picture.summary)


def error_line(error: wire.PageError) -> str:
    place = f" (in {error.place})" if error.place else ""
    return f"{error.label}: {error.text}{place}" + " [the base has it too]" * error.on_base


def in_markdown(shown: wire.Previews) -> Iterator[list[str]]:
    for page in shown.pages:
        yield [f"## Pictures of {markdown.escaped(page.path)}"]
        yield [
            line
            for each in page.pictures
            for line in (
                f"- **{markdown.escaped(each.title)}**: {markdown.escaped(summary(each))}",
                *(f"  - {markdown.escaped(error_line(error))}" for error in each.errors if not error.on_base),
            )
        ]
