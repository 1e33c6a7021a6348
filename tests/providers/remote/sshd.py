"""An sshd on the loopback with its own keys, and behind it a rootless Podman that cannot see the tests' files."""

import contextlib
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.providers.remote.machines import Cable, accepts, free_port
from tests.support.user import eventually


def make_key(path):
    """Returns the public half."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path], check=True)
    return Path(f"{path}.pub").read_text()


class Sshd:
    def __init__(self, stack, tools, near):
        """`near` holds every file of the near side."""
        self._account = pwd.getpwnam("fanlane-test") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        self._as_user = {"user": self._account.pw_uid, "group": self._account.pw_gid, "extra_groups": []}
        self._as_user = self._as_user if os.geteuid() == 0 else {}
        # Podman takes only a short path.
        self.folder = Path(tempfile.mkdtemp(prefix="far-", dir="/var/tmp"))
        stack.callback(shutil.rmtree, self.folder)
        self.keys = Path(tempfile.mkdtemp(prefix="ssh 100% é-", dir=near))
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(self.folder), "XDG_RUNTIME_DIR": f"{self.folder}/run"}
        # As on most machines. Debian 12's default copies the image for each container.
        self.env |= {"TMPDIR": str(self.folder), "STORAGE_DRIVER": "overlay"}
        port = self._configure(tools)
        stack.callback(self._remove_podman)
        # Every command of a rootless Podman, and every container, starts from this one mount namespace.
        self.podman("unshare", "mount", "-t", "tmpfs", "hidden", _reachable(near))
        # The account has no shell, and sshd would run none.
        wrapper = {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_GROUP": "/etc/group"}
        wrapper["NSS_WRAPPER_PASSWD"] = f"{self.folder}/passwd"
        command = [tools / "sshd/usr/sbin/sshd", "-D", "-f", self.folder / "config", "-E", self.folder / "log"]
        server = stack.enter_context(subprocess.Popen(command, env=wrapper, cwd="/", **self._as_user))
        stack.callback(server.terminate)
        eventually(lambda: accepts("127.0.0.1", port), "sshd listens")
        self.cable = stack.enter_context(contextlib.closing(Cable("127.0.0.1", port)))
        (self.keys / "known").write_text(f"[127.0.0.1]:{self.cable.port} {self.host_key}")
        # The provider must hold against a configuration that would trust any key.
        (self.keys / "config").write_text("StrictHostKeyChecking no\nNoHostAuthenticationForLocalhost yes\n")
        self.options = {"host": f"{self._account.pw_name}@127.0.0.1", "port": self.cable.port}
        files = {"identity": "key", "known_hosts": "known", "ssh_config": "config"}
        self.options |= {option: str(self.keys / name) for option, name in files.items()}

    def _configure(self, tools):
        folder, account, port = self.folder, self._account, free_port()
        self.host_key = make_key(folder / "host")
        (folder / "authorized").write_text(make_key(self.keys / "key"))
        (folder / "passwd").write_text(f"{account.pw_name}:x:{account.pw_uid}:{account.pw_gid}::{folder}:/bin/sh\n")
        (folder / "run").mkdir(mode=0o700)
        parts = {"SshdSessionPath": "sshd-session", "SshdAuthPath": "sshd-auth"}
        parts = {key: path for key, name in parts.items() for path in tools.glob(f"sshd/usr/lib/openssh/{name}")}
        settings = {
            "ListenAddress": f"127.0.0.1:{port}",
            "HostKey": folder / "host",
            "PidFile": "none",
            **parts,
            "AuthorizedKeysFile": folder / "authorized",
            "StrictModes": "no",
            "PasswordAuthentication": "no",
            "DisableForwarding": "yes",
            "SetEnv": " ".join(map("=".join, self.env.items())),
        }
        (folder / "config").write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
        for path in (folder, *folder.iterdir()):
            os.chown(path, account.pw_uid, account.pw_gid)
        return port

    def podman(self, *arguments, check=True):
        done = subprocess.run(["podman", *arguments], env=self.env, cwd="/", capture_output=True, **self._as_user)
        assert not (check and done.returncode), done.stderr
        return done.stdout.decode()

    def containers(self):
        return self.podman("ps", "--all", "--quiet").split()

    def _remove_podman(self):
        self.podman("rm", "--all", "--force", "--time=0", "--volumes", check=False)
        script = "umount -l .local/share/containers/storage/overlay; rm -rf .local run/containers"
        self.podman("unshare", "sh", "-c", f"cd; {script}", check=False)
        for pause in self.folder.glob("run/**/pause.pid"):
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pause.read_text()), signal.SIGKILL)


def _reachable(path):
    """When root runs the tests, the far account cannot enter their folder, so the first closed one is covered."""
    closed = [folder for folder in path.parents if os.geteuid() == 0 and not folder.stat().st_mode & 0o001]
    return closed[-1] if closed else path
