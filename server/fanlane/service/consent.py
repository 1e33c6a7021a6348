"""What a project asks for in files other than fanlane.toml, and how much of it the user has granted."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fanlane.ecosystems.devcontainer import DevContainer, find_devcontainer
from fanlane.ecosystems.places import home_of, read_text, shortened
from fanlane.model.errors import FanlaneError
from fanlane.model.text import printable, shown_path
from fanlane.workspace.git.listing import list_project, matching
from fanlane.workspace.outside.local_dependencies import Named, Needs, find_needs

if TYPE_CHECKING:
    from fanlane.ecosystems.checks.folder import Folder

INCLUDE_FILE = ".worktreeinclude"
_REGISTRIES = json.dumps(["registries"])
_LARGEST_MANIFEST = 1 << 20
_HOW = {
    "code": "a read-only copy, without ignored files and secrets",
    "data": "read-only, with all that is in it",
    "dependencies": "copy-on-write",
}


@dataclass(frozen=True)
class RequestedGrant:
    key: str
    """What is stored as consent, so whatever changes it asks again."""
    subject: str
    line: str


@dataclass(frozen=True)
class Consent:
    """The project's requests, and which are granted. Each property reads the project on its first use."""

    root: Path | None
    environ: Mapping[str, str]
    granted: frozenset[str]
    may_install: bool = False
    """Whether any of the user's providers has lanes install their own dependencies."""

    @cached_property
    def requests(self) -> list[RequestedGrant]:
        return [*self._for_files, *filter(None, (self._for_registries, self._for_image))]

    @cached_property
    def _for_files(self) -> list[RequestedGrant]:
        return [*map(self._for_pattern, self._patterns), *map(self._for_path, self.needs.named)]

    @property
    def waiting(self) -> list[RequestedGrant]:
        return [request for request in self.requests if request.key not in self.granted]

    @property
    def notes(self) -> list[str]:
        subjects = list(dict.fromkeys(each.subject for each in self._for_files if each.key not in self.granted))
        named = ", ".join(subjects[:5]) + (f" and {len(subjects) - 5:,} more" if len(subjects) > 5 else "")
        return [f"Lanes do not get {named}. To grant that: fanlane trust"] if subjects else []

    @cached_property
    def include(self) -> list[str]:
        if not self.root or not self.granted:
            return []
        links = [each.by for each in self._named("dependencies") if (self.root / each.by).is_symlink()]
        if self._patterns and all(self._for_pattern(line).key in self.granted for line in self._patterns):
            return [*links, *matching(self.root, "\n".join(self._patterns))]
        return links

    @property
    def siblings(self) -> tuple[Path, ...]:
        return (*self.needs.installed, *(each.path for each in self._named("code")))

    @property
    def linked(self) -> tuple[Path, ...]:
        return tuple(each.path for each in self._named("dependencies"))

    @property
    def mounts(self) -> tuple[Path, ...]:
        return tuple(each.path for each in self._named("data"))

    @property
    def has_registries(self) -> bool:
        return _REGISTRIES in self.granted

    @property
    def waits_for_registries(self) -> bool:
        return not self.has_registries and self._for_registries is not None

    @property
    def image(self) -> str | None:
        """The devcontainer's, once it is granted."""
        is_granted = self._for_image and self._for_image.key in self.granted
        return self._devcontainer.image if self._devcontainer and is_granted else None

    @property
    def image_notes(self) -> list[str]:
        if not (found := self._devcontainer) or self.image:
            return []
        if found.image:
            return [
                f"Lanes do not get {found.image}, which {shown_path(found.file)} names. To grant that: fanlane trust"
            ]
        return [f"{shown_path(found.file)} {found.problem}, so lanes get fanlane's own image."]

    @cached_property
    def files(self) -> "Folder | None":
        """The project as it is on disk."""
        from fanlane.ecosystems.checks.folder import Folder

        with suppress(FanlaneError, OSError):  # The snapshot meets the same error, and reports it.
            if root := self.root:
                listing = list_project(root)
                paths = sorted({*listing.tracked, *listing.untracked}.difference(listing.links))
                return Folder(root, "", paths, lambda path: read_text(root / path, _LARGEST_MANIFEST).encode(), {})
        return None

    @cached_property
    def _devcontainer(self) -> DevContainer | None:
        return find_devcontainer(self.root) if self.root and self.may_install else None

    @cached_property
    def _for_image(self) -> RequestedGrant | None:
        if not (found := self._devcontainer) or not found.image:
            return None
        how = "as the lanes' image; its programs run once with the network, to add the agents"
        return RequestedGrant(
            json.dumps(["image", found.image]), "", f"{shown_path(found.file)}: {found.image} ({how})"
        )

    @cached_property
    def _for_registries(self) -> RequestedGrant | None:
        if not self.may_install or not self.files:
            return None
        from fanlane.ecosystems.checks.fresh_install import install_steps

        kinds = " and ".join(dict.fromkeys(each.ecosystem.name for each in install_steps(self.files)))
        line = f"its {kinds} dependencies: your package registries (only while they are installed, with no key)"
        return RequestedGrant(_REGISTRIES, "", line) if kinds else None

    @cached_property
    def needs(self) -> Needs:
        with suppress(FanlaneError, OSError):  # The snapshot meets the same error, and reports it.
            if self.root:
                return find_needs(self.root, self.environ)
        return Needs()

    @cached_property
    def _patterns(self) -> list[str]:
        # Through a link, the prompt would show the lines of any file of the user's.
        if not self.root or (self.root / INCLUDE_FILE).is_symlink():
            return []
        lines = read_text(self.root / INCLUDE_FILE, 1 << 16).splitlines()
        return [line for line in lines if line.strip() and not line.startswith("#")]

    def _named(self, kind: str) -> list[Named]:
        return [each for each in self.needs.named if each.kind == kind and self._for_path(each).key in self.granted]

    def _for_pattern(self, line: str) -> RequestedGrant:
        # Each line's meaning depends on the others, so all of them are in the key.
        return RequestedGrant(
            self._patterns_key, f"the files that {INCLUDE_FILE} lists", printable(f"{INCLUDE_FILE}: {line}")
        )

    @cached_property
    def _patterns_key(self) -> str:
        return json.dumps([INCLUDE_FILE, *self._patterns])

    def _for_path(self, named: Named) -> RequestedGrant:
        path, by = shown_path(shortened(named.real, home_of(self.environ))), shown_path(named.by)
        key = json.dumps([named.kind, str(named.real)])
        return RequestedGrant(key, f"{path}, which {by} names", f"{by}: {path} ({_HOW[named.kind]})")
