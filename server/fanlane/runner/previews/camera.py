"""Photographs an app's pages, and marks where they differ from the base's.

All that comes from the app's sandbox may be the lane's invention. Its pictures pass through a second sandbox, which has
none of the lane's files and encodes them anew, so that neither this process nor the user's browser decodes the lane's.
"""

import asyncio
import base64
import json
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from fanlane.agents.process import Tail, ended, json_objects, pieces
from fanlane.browser.desktop import open_desktop
from fanlane.model.errors import FanlaneError
from fanlane.model.lane import LaneSpec
from fanlane.model.network import NetworkPolicy
from fanlane.model.preview import PageError, Shot
from fanlane.model.text import one_line
from fanlane.runner.previews.app import SCRIPTS, RunningApp, script
from fanlane.runner.sandboxes import BrokerUse, Sandboxes
from fanlane.workspace.lane.prepare import Workspace

_LARGEST_PICTURE = 24 << 20
"""In base64. It is more than the largest picture takes with no compression to speak of."""
_MOST_ERRORS = 20
_LINE_SECONDS = 180
_SHOT = TypeAdapter(Shot)
_PLAIN_NODE = {"NODE_OPTIONS": "", "NODE_USE_ENV_PROXY": "0"}


@dataclass(frozen=True)
class Exposure:
    """A shot as the app's sandbox gave it."""

    shot: Shot
    png: str = ""
    """In base64."""


async def photograph(app: RunningApp, pages: Sequence[str]) -> list[Exposure]:
    sandbox, taken = app.opened.sandbox, []
    async with open_desktop(sandbox, app.parts, app.opened.env) as desktop:
        process = await sandbox.exec([*script(app.parts, "photograph"), desktop.cdp, app.origin, *pages], _PLAIN_NODE)
        try:
            async for said in _lines(process, len(pages), "the browser"):
                taken.append(_exposure(said))
        except FanlaneError as error:
            taken += [Exposure(Shot(app.opened.breach or str(error)))] * (len(pages) - len(taken))
    return taken


def _exposure(said: dict[str, Any]) -> Exposure:
    png = said.get("png")
    try:
        shot = _SHOT.validate_python(said)
    except ValueError:
        return Exposure(Shot("the browser's report cannot be read"))
    errors = (PageError(each.kind, one_line(each.text, 400), one_line(each.place)) for each in shot.errors)
    shot = Shot(
        one_line(shot.problem, 300),
        is_cut=shot.is_cut,
        is_steady=shot.is_steady,
        errors=tuple(each for each, _ in zip(errors, range(_MOST_ERRORS), strict=False)),
        more_errors=min(max(shot.more_errors, 0), 1000),
    )
    if not shot.problem and isinstance(png, str) and len(png) <= _LARGEST_PICTURE:
        return Exposure(shot, png)
    return Exposure(replace(shot, problem=shot.problem or "its picture is too large"))


async def mark(
    sandboxes: Sandboxes, spec: LaneSpec, taken: Sequence[Exposure], base: Mapping[int, bytes]
) -> tuple[tuple[Shot, ...], dict[int, bytes]]:
    """Gives a shot for each page, and the pictures. Those, and the base's, are by the page's number."""
    shots, pictures = [each.shot for each in taken], {}
    if pages := [page for page, each in enumerate(taken) if not each.shot.problem]:
        parts, nothing = await sandboxes.browser_parts(spec.for_shell), Workspace((), Path("/tmp"), "copy", 0, 0)
        async with sandboxes.temporary_folder() as folder:
            closed = BrokerUse(f"marks-{folder.name}", NetworkPolicy(), folder / "network.jsonl", lambda _: None)
            async with sandboxes.sandbox(spec, nothing, folder / "home", closed, [SCRIPTS], browser=parts) as opened:
                process = await opened.sandbox.exec(script(parts, "mark"), _PLAIN_NODE)
                assert process.stdin
                for page in pages:
                    pair = {"png": taken[page].png, "base": base64.b64encode(base.get(page, b"")).decode()}
                    process.stdin.write(f"{json.dumps(pair)}\n".encode())
                replies = [said async for said in _lines(process, len(pages), "comparing the pictures")]
        for page, said in zip(pages, replies, strict=True):
            found = _SHOT.validate_python(said)
            sizes = {"width": found.width, "height": found.height, "regions": found.regions}
            shots[page] = replace(shots[page], problem=one_line(found.problem), **sizes)  # type: ignore[arg-type]
            if not found.problem:
                pictures[page] = base64.b64decode(said["png"])
    return tuple(shots), pictures


async def _lines(process: asyncio.subprocess.Process, count: int, name: str) -> AsyncIterator[dict[str, Any]]:
    """Exactly that many objects, or else `FanlaneError`."""
    tail, lines = Tail(), json_objects(pieces(process, process.stdout), lambda _: None)
    following = asyncio.create_task(tail.follow(pieces(process, process.stderr)))
    try:
        for _ in range(count):
            said = None
            with suppress(TimeoutError):
                async with asyncio.timeout(_LINE_SECONDS):
                    if (said := await anext(lines, None)) is None:
                        await following
                        raise FanlaneError(f"{name} {ended(await process.wait(), tail)}")
            if said is None:
                raise FanlaneError(f"{name} gave no answer within {_LINE_SECONDS} s")
            yield said
    finally:
        following.cancel()
