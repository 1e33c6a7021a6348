"""A rootless Podman with a store of its own, that cannot see the tests' files."""

import contextlib
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path


class FarPodman:
    def __init__(self, stack, near):
        """`near` holds every file of the near side."""
        self.account = pwd.getpwnam("fanlane-test") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        self.as_user = {"user": self.account.pw_uid, "group": self.account.pw_gid, "extra_groups": []}
        self.as_user = self.as_user if os.geteuid() == 0 else {}
        # Podman takes only a short path.
        self.folder = Path(tempfile.mkdtemp(prefix="far-", dir="/var/tmp"))
        stack.callback(shutil.rmtree, self.folder)
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(self.folder), "XDG_RUNTIME_DIR": f"{self.folder}/run"}
        # As on most machines. Debian 12's default copies the image for each container.
        self.env |= {"TMPDIR": str(self.folder), "STORAGE_DRIVER": "overlay"}
        (self.folder / "run").mkdir(mode=0o700)
        self.hand_over()
        stack.callback(self._remove)
        # Every command of a rootless Podman, and every container, starts from this one mount namespace.
        self.podman("unshare", "mount", "-t", "tmpfs", "hidden", _reachable(near))

    def hand_over(self):
        """Gives the account what the test has put in its folder."""
        for path in (self.folder, *self.folder.iterdir()):
            os.chown(path, self.account.pw_uid, self.account.pw_gid)

    def podman(self, *arguments, check=True, input=None):
        command = ["podman", *arguments]
        done = subprocess.run(command, env=self.env, cwd="/", input=input, capture_output=True, **self.as_user)
        assert not (check and done.returncode), done.stderr
        return done.stdout.decode()

    def containers(self):
        return self.podman("ps", "--all", "--quiet").split()

    def _remove(self):
        self.podman("rm", "--all", "--force", "--time=0", "--volumes", check=False)
        script = "umount -l .local/share/containers/storage/overlay; rm -rf .local run/containers buildah*"
        self.podman("unshare", "sh", "-c", f"cd; {script}", check=False)
        for pause in self.folder.glob("run/**/pause.pid"):
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pause.read_text()), signal.SIGKILL)


def _reachable(path):
    """When root runs the tests, the far account cannot enter their folder, so the first closed one is covered."""
    closed = [folder for folder in path.parents if os.geteuid() == 0 and not folder.stat().st_mode & 0o001]
    return closed[-1] if closed else path
