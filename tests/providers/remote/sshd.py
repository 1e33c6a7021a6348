"""An sshd on the loopback with its own keys, and behind it a rootless Podman that cannot see the tests' files."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

from tests.providers.remote.far_podman import FarPodman
from tests.providers.remote.machines import Cable, accepts, free_port
from tests.support.user import eventually


def make_key(path):
    """Returns the public half."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path], check=True)
    return Path(f"{path}.pub").read_text()


class Sshd(FarPodman):
    def __init__(self, stack, tools, near):
        super().__init__(stack, near)
        self.keys = Path(tempfile.mkdtemp(prefix="ssh 100% é-", dir=near))
        port = self._configure(tools)
        # The account has no shell, and sshd would run none.
        wrapper = {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_GROUP": "/etc/group"}
        wrapper["NSS_WRAPPER_PASSWD"] = f"{self.folder}/passwd"
        command = [tools / "sshd/usr/sbin/sshd", "-D", "-f", self.folder / "config", "-E", self.folder / "log"]
        server = stack.enter_context(subprocess.Popen(command, env=wrapper, cwd="/", **self.as_user))
        stack.callback(server.terminate)
        eventually(lambda: accepts("127.0.0.1", port), "sshd listens")
        self.cable = stack.enter_context(contextlib.closing(Cable("127.0.0.1", port)))
        (self.keys / "known").write_text(f"[127.0.0.1]:{self.cable.port} {self.host_key}")
        # The provider must hold against a configuration that would trust any key.
        (self.keys / "config").write_text("StrictHostKeyChecking no\nNoHostAuthenticationForLocalhost yes\n")
        self.options = {"host": f"{self.account.pw_name}@127.0.0.1", "port": self.cable.port}
        files = {"identity": "key", "known_hosts": "known", "ssh_config": "config"}
        self.options |= {option: str(self.keys / name) for option, name in files.items()}

    def _configure(self, tools):
        folder, account, port = self.folder, self.account, free_port()
        self.host_key = make_key(folder / "host")
        (folder / "authorized").write_text(make_key(self.keys / "key"))
        (folder / "passwd").write_text(f"{account.pw_name}:x:{account.pw_uid}:{account.pw_gid}::{folder}:/bin/sh\n")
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
        self.hand_over()
        return port
