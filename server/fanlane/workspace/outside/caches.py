"""A sandbox's copy-on-write layers over folders outside the project. They are kept beside its home.

CACHES/KIND-NAME/files      an overlay's upper layer
CACHES/KIND-NAME/work
"""

from pathlib import Path

from fanlane.fs.copy import Copier
from fanlane.fs.folder import is_real_folder


def caches_of(home: Path) -> Path:
    return home.with_name("caches")


def environment_uppers(caches: Path) -> list[Path]:
    """What a sandbox changed in Python environments outside the project."""
    return _uppers(caches, "environment")


def package_uppers(caches: Path) -> list[Path]:
    """What a check needs of its lane: what that installed and downloaded, and nothing that it built."""
    return [*environment_uppers(caches), *_uppers(caches, "packages")]


def lay_caches(source: Path, target: Path) -> None:
    """Lays what one sandbox installed and downloaded over what another will start with."""
    for upper in package_uppers(source):
        files = target / upper.parent.name / "files"
        files.mkdir(parents=True, exist_ok=True)
        Copier().copy_upper(upper, files)


def _uppers(caches: Path, kind: str) -> list[Path]:
    return sorted(filter(is_real_folder, caches.resolve().glob(f"{kind}-*/files")))
