"""Reads the image that a project's devcontainer.json names, and nothing else of it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from fanlane.ecosystems.places import read_text, setting

_PLACES = (".devcontainer/devcontainer.json", ".devcontainer.json", ".devcontainer/*/devcontainer.json")
# Podman also takes paths and archives for an image. This takes only a name in a registry.
_IMAGE = re.compile(r"([\w.-]+(:\d+)?/)?[a-z0-9][a-z0-9._/-]*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?", re.ASCII)


@dataclass(frozen=True)
class DevContainer:
    file: str
    """From the project's root."""
    image: str | None
    problem: str = ""
    """Why there is no image, to follow the file's name."""


def find_devcontainer(root: Path) -> DevContainer | None:
    files = (file for place in _PLACES for file in sorted(root.glob(place)))
    # Through a link, the prompt could show a part of any file of the user's.
    file = next((each for each in files if Path(os.path.realpath(each)).is_relative_to(root)), None)
    if file is None:
        return None
    import pyjson5

    name = file.relative_to(root).as_posix()
    try:
        image = setting(pyjson5.decode(read_text(file)), "image")
    except pyjson5.Json5Exception:
        return DevContainer(name, None, "is not valid JSON")
    if not isinstance(image, str):
        return DevContainer(name, None, 'has no "image", and fanlane builds no Dockerfile of a project')
    if len(image) > 400 or not _IMAGE.fullmatch(image.strip()):
        return DevContainer(name, None, 'has an "image" that is not the plain name of one')
    return DevContainer(name, image.strip())
