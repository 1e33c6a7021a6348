"""An sshd and a rootless Podman in an emulated VM, which boots from a disk of its own."""

import contextlib
import shlex
import socket

from tests.providers.remote.machines import free_port
from tests.providers.remote.sshd import make_key
from tests.providers.vms.outer_machine import OuterMachine
from tests.support.user import eventually

_SERVE = """cd; umask 077
printf %s {host} >host; printf %s {authorized} >authorized
umask 022
/usr/sbin/sshd -De -f /dev/null -p {port} -h ~/host -oPidFile=none -oAuthorizedKeysFile=authorized \\
  '-oSetEnv=XDG_RUNTIME_DIR=/run/user STORAGE_DRIVER=overlay'"""


@contextlib.contextmanager
def far_vm(tools, folder):
    """Gives the options of `podman-ssh`. Needs root."""
    port, host_key, authorized = free_port(), make_key(folder / "host"), make_key(folder / "key")
    (folder / "known").write_text(f"[127.0.0.1]:{port} {host_key}")
    host = shlex.quote((folder / "host").read_text())
    script = _SERVE.format(host=host, authorized=shlex.quote(authorized), port=port)
    with OuterMachine(tools / "outer-machine", folder).serving(script, port):
        eventually(lambda: _greets(port), "the VM's sshd answers", seconds=300)
        files = {"identity": str(folder / "key"), "known_hosts": str(folder / "known")}
        yield {"host": "user@127.0.0.1", "port": port, **files}


def _greets(port):
    """QEMU takes connections before its guest does."""
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=5) as connection:
        return connection.recv(4) == b"SSH-"
    return False
