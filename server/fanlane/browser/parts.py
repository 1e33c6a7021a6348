"""Finds what a desktop is made of: this machine's programs, and pinned npm packages in a folder of fanlane's own."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from fanlane.agents.install import npm_install
from fanlane.agents.locate import find_node, find_program, search_folders
from fanlane.model.errors import FanlaneError, instead
from fanlane.model.progress import Report
from fanlane_providers.api import Bind

PACKAGES = {"@novnc/novnc": "1.7.0", "@playwright/mcp": "0.0.88", "pixelmatch": "8.0.0", "pngjs": "7.0.0"}
OLDEST_NODE = 20
MODULES = Path("/run/fanlane-browser/node_modules")
"""Where a sandbox sees the packages."""
APP_SERVER = Bind(Path(__file__).with_name("app_server.cjs"), MODULES.with_name("app_server.cjs"))

_TITLE = "the browser's packages"
# The programs themselves. The launchers on the PATH read files in /etc that a sandbox does not have.
_CHROMIUMS = (
    "/usr/lib/chromium/chromium",
    "/usr/lib64/chromium-browser/chromium-browser",
    "/usr/lib64/chromium/chromium",
    "/opt/google/chrome/chrome",
)
_LAUNCHERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_SNAP = Path("/snap/bin/chromium")
ON_DEBIAN = {"Chromium": "chromium", "Xvnc": "tigervnc-standalone-server", "certutil": "libnss3-tools"}


@dataclass(frozen=True)
class Parts:
    """Each program is a path of this machine, or a name on an image's PATH."""

    chromium: str
    xvnc: str
    certutil: str
    node: str
    modules: Path

    @property
    def programs(self) -> tuple[str, ...]:
        """Those that a sandbox must be shown as it is shown an agent's."""
        return tuple(filter(os.path.isabs, (self.xvnc, self.certutil, self.node)))

    @property
    def mounts(self) -> tuple[Bind, ...]:
        folder = Path(self.chromium).parent
        is_apart = folder.is_absolute() and folder.parts[1] not in ("usr", "nix")
        return Bind(self.modules, MODULES), APP_SERVER, *([Bind(folder, folder)] if is_apart else [])


def find_parts(environ: Mapping[str, str], folder: Path) -> Parts:
    """`folder` is where the packages are installed. Raises `FanlaneError`, with the fix, if a part is missing."""
    chromium, xvnc, certutil = find_programs(environ, folder)
    modules = find_modules(folder)  # Before Node, as installing these installs that too.
    return Parts(chromium, xvnc, certutil, find_browsers_node(environ, folder), modules)


def find_browsers_node(environ: Mapping[str, str], folder: Path) -> str:
    return find_node(OLDEST_NODE, "The browser", search_folders(environ, folder))


def parts_of_an_image(folder: Path) -> Parts:
    """An image brings its own programs. The packages are plain JavaScript, and run on any system."""
    return Parts("chromium", "Xvnc", "certutil", "node", find_modules(folder))


def find_programs(environ: Mapping[str, str], folder: Path) -> tuple[str, str, str]:
    """Chromium, Xvnc and certutil, which the system's package manager installs."""
    folders = search_folders(environ, folder)
    chromium, certutil = _find_chromium(folders), find_program("certutil", folders)
    xvnc = find_program("Xtigervnc", folders) or find_program("Xvnc", folders)
    if chromium and xvnc and certutil:
        return chromium, xvnc, certutil
    missing = [name for name, found in zip(ON_DEBIAN, (chromium, xvnc, certutil), strict=True) if not found]
    said = [f"The browser needs {' and '.join(missing)}."]
    if not chromium and (_SNAP.exists() or _is_ubuntu()):
        missing.remove("Chromium")
        said.append("Ubuntu's Chromium is a snap, which cannot run in a lane. Install Google Chrome's .deb instead.")
    if missing:
        packages = " ".join(ON_DEBIAN[name] for name in missing)
        said.append(f"Install with your package manager, such as: sudo apt install {packages}")
    raise FanlaneError(" ".join(said))


def find_modules(folder: Path) -> Path:
    """The packages' node_modules. Raises `FanlaneError`, with the fix, unless it has the pinned versions."""
    modules = folder / "node_modules"
    if any(_version(modules / name) != version for name, version in PACKAGES.items()):
        state = "not the versions that this fanlane needs" if modules.exists() else "not installed"
        raise FanlaneError(
            f"The browser's npm packages are {state}.", instead(f"Install {_TITLE}", "install", agent="browser")
        )
    return modules.resolve()


def install_packages(environ: Mapping[str, str], folder: Path, report: Report) -> str:
    """Returns what to tell the user. None of them needs a script of its own to be run."""
    wanted = ["--ignore-scripts", *(f"{name}@{version}" for name, version in PACKAGES.items())]
    npm_install(wanted, OLDEST_NODE, _TITLE, _TITLE, folder, environ, report)
    return f"Installed {_TITLE}."


def _find_chromium(folders: list[str]) -> str | None:
    launchers = [Path(found).resolve() for name in _LAUNCHERS if (found := find_program(name, folders))]
    beside = (launcher.with_name(name) for launcher in launchers for name in ("chrome", launcher.name))
    for program in (*map(Path, _CHROMIUMS), *beside):
        # Its data tells it from a launcher, such as a snap's, and shows that the folder is its own.
        is_itself = program.with_name("resources.pak").exists() or program.is_relative_to("/nix/store")
        if is_itself and os.access(program, os.X_OK):
            return str(program)
    return None


def _is_ubuntu() -> bool:
    release = Path("/etc/os-release")
    return release.exists() and "ID=ubuntu" in release.read_text(errors="replace").splitlines()


def _version(package: Path) -> object:
    try:
        return json.loads((package / "package.json").read_bytes())["version"]
    except (OSError, ValueError, KeyError, TypeError):
        return None
