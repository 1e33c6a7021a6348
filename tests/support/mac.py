"""A user whose fanlane believes that it is on a Mac. Podman Machine is a script that names a real service's socket."""

import json
import shlex
import shutil
import site
import sys
from pathlib import Path

from tests.support.user import User

# A Mac has these too. It has no unshare, setsid, bwrap or socat.
_PROGRAMS = ("sh", "git", "cat", "chmod", "rm", "mkdir", "ln")
_PODMAN = """#!/bin/sh
case "$*" in
  "machine list --format=json") cat "$0.list" ;;
  "machine inspect podman-machine-default") cat "$0.inspect" ;;
  *) echo "Error: no test expects: podman $*" >&2; exit 125 ;;
esac
"""


class MacUser(User):
    def __init__(self, root):
        super().__init__(root / "Users with a long name")
        self.state = self.home / "Library/Application Support/fanlane"
        self.programs, self._python = root / "bin", root / "python"
        temporary = root / "var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T"
        for folder in (self.programs, temporary):
            folder.mkdir(parents=True)
        for name in _PROGRAMS:
            (self.programs / name).symlink_to(shutil.which(name))
        self.env = {"PATH": str(self.programs), "LANG": "en_US.UTF-8", "HOME": str(self.home)}
        self.env["TMPDIR"] = f"{temporary}/"
        self.program = str(self.programs / "fanlane")
        hidden = [
            "--dev-bind",
            "/",
            "/",
            "--bind",
            "/proc",
            self._python / "proc",
            "--tmpfs",
            "/proc",
            "--tmpfs",
            "/sys",
        ]
        command = [shutil.which("bwrap"), *hidden, self._make_python(), "-X", "utf8", "-m", "fanlane"]
        self._script("fanlane", f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')

    def _make_python(self):
        """An environment of its own, so that every process that fanlane starts is on the Mac too."""
        packages = self._python / f"lib/python3.{sys.version_info.minor}/site-packages"
        for folder in (packages, self._python / "bin", self._python / "proc"):
            folder.mkdir(parents=True)
        shutil.copy(Path(sys.prefix, "pyvenv.cfg"), self._python)
        shutil.copy(Path(__file__).with_name("darwin.py"), packages)
        (packages / "mac.pth").write_text(
            f"import site; site.addsitedir({site.getsitepackages()[0]!r}); import darwin\n"
        )
        (self._python / "bin/python").symlink_to(Path(sys.executable).resolve())
        return self._python / "bin/python"

    def _script(self, name, text):
        (self.programs / name).write_text(text)
        (self.programs / name).chmod(0o755)

    def configure(self, text, provider=None):
        if text:
            self.state.mkdir(parents=True, exist_ok=True)
            (self.state / "config.toml").write_text(text)

    def has_podman(self, socket=None, *, running=True):
        """Without a socket, it has no machine."""
        self._script("podman", _PODMAN)
        machine = {"Name": "podman-machine-default*", "Default": True, "Running": running, "Starting": False}
        (self.programs / "podman.list").write_text(json.dumps([machine] if socket else []))
        found = {"ConnectionInfo": {"PodmanSocket": {"Path": str(socket)}, "PodmanPipe": None}}
        (self.programs / "podman.inspect").write_text(json.dumps([found]))

    def calls(self):
        """Those of a Mac's own that were made."""
        return set((self._python / "calls").read_text().split())
