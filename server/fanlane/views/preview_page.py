"""A run's pictures as a web page, for front ends that cannot draw them. All that a lane or the user wrote is text."""

from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING

from fanlane.model.preview import BASE
from fanlane.model.run import Run
from fanlane.protocol import wire
from fanlane.views import words
from fanlane.views.previews import previews

if TYPE_CHECKING:
    from fanlane.service.previews.gallery import Gallery

_MARGIN = 6
"""Around a changed region, so that its mark covers none of it."""


def title(run: Run) -> str:
    return f"Pictures of run {run.id}"


def live_path(name: str, page: int) -> str:
    return f"live/{name}/{page}/"


def render(run: Run, gallery: "Gallery") -> str:
    shown, sections = previews(run, gallery), []
    for number, page in enumerate(shown.pages, 1):
        pairs = zip(page.pictures, gallery.albums, strict=True)
        cards = (line for picture, album in pairs for line in _card(picture, f"pictures/{album.key}/{number}", number))
        sections.append(f'<section><h2>{escape(page.path)}</h2><div class="pictures">{"".join(cards)}</div></section>')
    lacking = f'<p class="notice">To take the missing pictures: <code>fanlane preview {run.id}</code></p>'
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{title(run)}</title>
<link rel="stylesheet" href="static/page.css">
<link rel="stylesheet" href="static/previews.css">
<script type="module" src="static/previews.js"></script>
</head>
<body>
<header class="bar">
<h1>{escape(words.title(run))}</h1>
<label><input type="checkbox" id="marks" checked> Mark changes</label>
<label><input type="checkbox" id="large"> Full size</label>
</header>
<p class="notice" id="gone" hidden>fanlane no longer serves this page, so these pictures may be outdated.</p>
<main>
<p class="muted">Each app was started with <code>{escape(shown.command)}</code>, in a sandbox with no key.</p>
{lacking * gallery.is_lacking}{"".join(sections)}
</main>
</body>
</html>
"""


def _card(picture: wire.Picture, source: str, page: int) -> Iterator[str]:
    name = escape(picture.title)
    said = ", ".join(f'<span class="{each.tone}">{escape(each.text)}</span>' for each in picture.summary)
    yield f'<article aria-label="{name}"><header><div><h3>{name}</h3><p>{said}</p></div>'
    if picture.live:
        yield f'<a href="{live_path(picture.lane or BASE, page)}">{picture.live.title}</a>'
    yield "</header>"
    if picture.file:
        yield f'<div class="frame" tabindex="0"><div><img src="{source}" alt="The page, from: {name}" '
        yield f'width="{picture.width}" height="{picture.height}">'
        yield f'<svg viewBox="0 0 {picture.width} {picture.height}" aria-hidden="true">'
        for each in picture.regions:
            left, top = max(each.x - _MARGIN, 2), max(each.y - _MARGIN, 2)
            right = min(each.x + each.width + _MARGIN, picture.width - 2)
            bottom = min(each.y + each.height + _MARGIN, picture.height - 2)
            yield f'<rect x="{left}" y="{top}" width="{right - left}" height="{bottom - top}" rx="4"/>'
        yield "</svg></div></div>"
    yield "<ul>"
    for error in picture.errors:
        after = words.joined(error.place, "the base has it too" * error.on_base)
        yield f'<li class="{"old" if error.on_base or not picture.lane else "new"}"><b>{error.label}</b> '
        yield f'<code>{escape(error.text)}</code> <span class="muted">{escape(after)}</span></li>'
    yield "</ul>"
    yield from (f'<p class="muted">{escape(note)}</p>' for note in picture.notes)
    if picture.output:
        yield f"<details{' open' * (not picture.file)}><summary>What its command printed</summary>"
        yield f"<pre>{escape(picture.output)}</pre></details>"
    yield "</article>"
