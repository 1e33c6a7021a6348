"""Builds the sandbox's root from the image and the cached trees, and leaves the container's own behind.

Everything is an overlay, so no mount point is ever made in the image or the cache, and no write reaches them.
"""

import os
import shutil
import tempfile
from typing import Any

from . import kernel, paths
from .kernel import BIND, NO_DEVICES, NO_EXEC, NO_SETUID, mount
from .paths import LANE, ONE_FILE, USER
from .system_files import DEVICES, KERNEL_FOLDERS, mount_dev, write_etc

_PLAIN = NO_SETUID | NO_DEVICES
_SCRATCH = f"{LANE}/scratch"
_OWN = (*KERNEL_FOLDERS, "run", "tmp")


def enter(plan: dict[str, Any], memory: int) -> None:
    mount("none", "/", flags=kernel.RECURSIVE | kernel.PRIVATE)
    shutil.rmtree(_SCRATCH, ignore_errors=True)
    os.makedirs(root := f"{_SCRATCH}/root")
    mount("tmpfs", root, "tmpfs", _PLAIN, "mode=755")
    sealed = ["/", *_show_image(root)]
    _make_kernel_folders(root, memory)
    mounts = [(_private(name), f"/{name}", True) for name in ("tmp", "var/tmp")]
    mounts += [(_layered(number, each), each["target"], each["writable"]) for number, each in enumerate(plan["mounts"])]
    # From here on, links lead where they do for the sandbox. None can guess the way to the old root.
    old = tempfile.mkdtemp(dir=root).removeprefix(root)
    kernel.pivot_root(root, root + old)
    os.chdir("/")
    write_etc("/etc", USER, USER, plan["home"])
    held = {"/": False}
    for source, target, writable in mounts:
        place = _make_mount_point(target, os.path.isdir(old + source), held)
        mount(old + source, place, flags=BIND)
        held = {path: value for path, value in held.items() if not f"{path}/".startswith(f"{place}/")}
        held[place] = writable
    kernel.detach(old)
    os.rmdir(old)
    for place in {*sealed, *held}:
        if not held.get(place):
            mount("none", place, flags=kernel.REMOUNT | BIND | kernel.READ_ONLY | _PLAIN)
    if not os.path.isdir(plan["workdir"]):
        raise OSError(f"the sandbox has no folder {plan['workdir']} to work in")


def _overlay(lowers: list[str], upper: str, target: str) -> None:
    work = tempfile.mkdtemp(dir=_SCRATCH)
    options = f"userxattr,lowerdir={':'.join(dict.fromkeys(lowers))},upperdir={upper},workdir={work}"
    mount("overlay", target, "overlay", _PLAIN, options)


def _show_image(root: str) -> list[str]:
    shown = []
    for entry in os.scandir("/"):
        if entry.name in (*_OWN, "fanlane"):
            continue
        if entry.is_symlink():
            os.symlink(os.readlink(entry), root + entry.path)
        elif entry.is_dir():
            os.mkdir(root + entry.path)
            os.chmod(upper := tempfile.mkdtemp(dir=_SCRATCH), 0o755)
            _overlay([entry.path], upper, root + entry.path)
            shown.append(entry.path)
    for name in (*_OWN, "etc"):
        os.makedirs(f"{root}/{name}", exist_ok=True)
    return shown


def _make_kernel_folders(root: str, memory: int) -> None:
    mount("proc", f"{root}/proc", "proc", _PLAIN | NO_EXEC)
    mount_dev(f"{root}/dev", str(2 * memory or 1 << 30))
    for name in DEVICES:
        open(f"{root}/dev/{name}", "x").close()
        mount(f"/dev/{name}", f"{root}/dev/{name}", flags=BIND)


def _private(name: str) -> str:
    os.makedirs(folder := f"{LANE}/{name}", exist_ok=True)
    os.chmod(folder, 0o1777)
    return folder


def _layered(number: int, planned: dict[str, Any]) -> str:
    # A read-only mount's upper layer holds only mount points.
    os.makedirs(upper := paths.upper(number), exist_ok=True)
    os.chown(upper, USER, USER)
    os.chmod(upper, planned["mode"])
    _overlay(list(map(paths.tree, planned["layers"])), upper, view := tempfile.mkdtemp(dir=_SCRATCH))
    return f"{view}/{ONE_FILE}" if planned["is_file"] else view


def _make_mount_point(target: str, is_folder: bool, held: dict[str, bool]) -> str:
    """`held` says of each mount so far whether it is writable. Returns the target, with no link in it."""
    place, names = "/", [name for name in target.split("/") if name]
    for index, name in enumerate(names, 1):
        holder = max((path for path in held if f"{place}/".startswith(path.rstrip("/") + "/")), key=len)
        step = os.path.join(place, name)
        if os.path.islink(step) and held[holder]:
            raise OSError(f"cannot mount at {target}: {step} is a symbolic link")
        place = os.path.realpath(step)
        if place.split("/")[1] in KERNEL_FOLDERS:
            break
        if not os.path.lexists(place):
            if is_folder or index < len(names):
                os.makedirs(place)
            else:
                open(place, "x").close()
            os.chown(place, USER, USER)
    if place.split("/")[1] in ("", *KERNEL_FOLDERS):
        raise OSError(f"cannot mount at {target}, which the sandbox itself needs")
    return place
