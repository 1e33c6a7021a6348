"""Turns a spec into the full list of mounts that makes a sandbox's root, parents first."""

import marshal
import os
import stat
import tempfile
from collections.abc import Iterable
from pathlib import Path

from fanlane_providers.api import Bind, Mount, Overlay, ProviderError, SandboxSpec
from fanlane_providers.common.validation import sources
from fanlane_providers.guest import system_files
from fanlane_providers.guest.system_files import KERNEL_FOLDERS
from fanlane_providers.linux import host_files, identity
from fanlane_providers.linux.scripts import script

_ROOT = Path("/")
_LONGEST_CHAIN_OF_LINKS = 40
HOSTNAME = system_files.HOSTNAME


class Layout:
    """Builds its files in `folder`. No target in `mounts` leads through a link or lacks a place to be mounted on."""

    def __init__(self, spec: SandboxSpec, folder: Path, image: Path | None = None) -> None:
        self._folder = folder
        self._mounts: dict[Path, Mount] = {}
        self._frames: set[Path] = set()
        """Targets of the read-only folders that were made here, in which mount points can be made."""
        self._system: set[Mount] = set()
        """The host's own files, which the sandbox reads with no more rights than any user has."""
        frame = self._frame(_ROOT)
        _write_own_files(frame, spec.env.get("HOME", "/"))
        if image:
            self._show(image / "etc", Path("/etc"), _entries(image / "etc"))
            self._show(image, _ROOT, _entries(image))
        else:
            if host_files.is_nixos():
                # Its own /bin has only sh, and scripts look there and in /usr/bin for the basic programs.
                (frame / "bin").symlink_to(host_files.NIXOS_PROGRAMS)
            self._show(host_files.HOST, _ROOT, host_files.shown())
            self._system = {mount for mount in self._mounts.values() if mount.target != _ROOT}
        for name in ("tmp", "var/tmp"):
            private = folder / name.replace("/", "-")
            private.mkdir(exist_ok=True)
            private.chmod(0o1777)
            self._add(Bind(private, _ROOT / name, writable=True))
        for mount in sorted(spec.mounts, key=lambda mount: len(self._resolve(mount.target).parts)):
            self._add(mount)

    @property
    def mounts(self) -> list[Mount]:
        return sorted(self._mounts.values(), key=lambda mount: len(mount.target.parts))

    def check_workdir(self, workdir: Path) -> None:
        resolved = self._resolve(workdir, mounting=False)
        found = self._find(resolved)
        if not (found.is_dir() if found else any(target.is_relative_to(resolved) for target in self._mounts)):
            raise ProviderError(f"the sandbox has no folder {workdir} to work in. Mount one there.")

    def assembler(
        self, root: Path, *, new_namespace: bool, tmpfs: Path | None = None, unprivileged_at: Path | None = None
    ) -> list[str]:
        """A command that mounts all this at `root`, then runs whatever is appended to it."""
        mounts = [
            (str(mount.target), [str(path) for path in sources(mount)], _writable(mount), mount in self._system)
            for mount in self.mounts
        ]
        arguments = {
            "root": str(root),
            "mounts": mounts,
            "spare": str(self._folder / "spare"),
            "stand_in": identity.stand_in(),
            "new_namespace": new_namespace,
            "tmpfs": tmpfs and str(tmpfs),
            "unprivileged_at": unprivileged_at and str(unprivileged_at),
        }
        plan = self._folder / "plan"
        plan.write_bytes(marshal.dumps(arguments))
        return [*script("assemble"), str(plan)]

    def _frame(self, target: Path) -> Path:
        frame = Path(tempfile.mkdtemp(prefix="frame-", dir=self._folder))
        frame.chmod(0o755)
        self._mounts[target] = Bind(frame, target)
        self._frames.add(target)
        return frame

    def _show(self, source: Path, target: Path, entries: Iterable[Path]) -> None:
        """Shows entries of `source` in the frame that holds `target`, but for those that it has already."""
        frame = self._on_host(target)[0]
        for entry in entries:
            relative = entry.relative_to(source)
            shown, place = target / relative, frame / relative
            if os.path.lexists(place) or not os.path.lexists(entry):
                continue
            place.parent.mkdir(parents=True, exist_ok=True)
            if entry.is_symlink():
                place.symlink_to(entry.readlink())
            else:
                _make_mount_point(place, entry)
                self._mounts.setdefault(shown, Bind(entry, shown))

    def _add(self, mount: Mount) -> None:
        target = self._resolve(mount.target)
        if target == _ROOT or target.parts[1] in KERNEL_FOLDERS:
            raise ProviderError(f"cannot mount at {target}, which the sandbox itself needs. Choose another place.")
        source = sources(mount)[0]
        existing = next(path for path in (target, *target.parents) if self._find(path))
        found = self._find(existing)
        assert found
        if found.is_dir() != (existing != target or source.is_dir()):
            kind = "folder" if found.is_dir() else "file"
            raise ProviderError(f"cannot mount {source} at {target}: {existing} is a {kind}. Choose another place.")
        holder = self._holder(existing)
        if existing != target and not _writable(holder):
            if holder.target not in self._frames:
                # Nothing can be made in a read-only folder of the host, so a frame with the same entries replaces it.
                self._frame(existing)
                self._show(found, existing, _entries(found))
                if holder in self._system:
                    self._system |= {Bind(entry, existing / entry.name) for entry in _entries(found)}
            _make_mount_point(self._on_host(target)[0], source)
        for hidden in [path for path in self._mounts if path.parts[: len(target.parts)] == target.parts]:
            del self._mounts[hidden]
            self._frames.discard(hidden)
        self._mounts[target] = _with_real_sources(mount, target)

    def _holder(self, path: Path) -> Mount:
        return next(self._mounts[each] for each in (path, *path.parents) if each in self._mounts)

    def _on_host(self, path: Path) -> list[Path]:
        """Where a path of the sandbox may be on the host, the top layer first."""
        holder = self._holder(path)
        layers = [holder.source] if isinstance(holder, Bind) else [holder.upper, holder.lower]
        return [layer.joinpath(*path.parts[len(holder.target.parts) :]) for layer in layers]

    def _find(self, path: Path) -> Path | None:
        found = next((each for each in self._on_host(path) if os.path.lexists(each)), None)
        if found and isinstance(self._holder(path), Overlay) and stat.S_ISCHR(found.lstat().st_mode):
            return None  # An overlay's mark of a deletion.
        return found

    def _resolve(self, target: Path, mounting: bool = True) -> Path:
        """Follows links as the sandbox would. A backend would follow them while it can still see the host."""
        resolved, left, links = _ROOT, list(target.parts[1:]), 0
        while left:
            name = left.pop(0)
            resolved = resolved.parent if name == ".." else resolved / name
            found = self._find(resolved)
            if not found or not found.is_symlink():
                continue
            links += 1
            planted = _writable(self._holder(resolved)) and found == self._on_host(resolved)[0]
            if (planted and mounting) or links > _LONGEST_CHAIN_OF_LINKS:
                raise ProviderError(f"cannot mount at {target}: {resolved} is a symbolic link. Remove {found}.")
            left = [*(resolved.parent / found.readlink()).parts[1:], *left]
            resolved = _ROOT
        return resolved


def _with_real_sources(mount: Mount, target: Path) -> Mount:
    if isinstance(mount, Bind):
        return Bind(mount.source.resolve(), target, mount.writable)
    return Overlay(mount.lower.resolve(), target, mount.upper.resolve(), mount.work.resolve())


def _writable(mount: Mount) -> bool:
    return isinstance(mount, Overlay) or mount.writable


def _entries(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.is_dir() and not folder.is_symlink() else []


def _make_mount_point(place: Path, source: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        place.mkdir()
    else:
        place.touch()


def _write_own_files(root: Path, home: str) -> None:
    for name in (*KERNEL_FOLDERS, "dev/shm", "etc", "run", "tmp"):
        (root / name).mkdir()
        # runc gives what it mounts here the same mode, and another owner.
        (root / name).chmod(0o755)
    system_files.write_etc(f"{root}/etc", *identity.user_and_group(), home)
    # Container engines mount over this one.
    (root / "run/.containerenv").touch()
    (root / "etc/mtab").symlink_to("/proc/mounts")
