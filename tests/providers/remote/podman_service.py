"""A real `podman system service` of a rootless Podman that cannot see the tests' files."""

import subprocess
import tempfile
from pathlib import Path

from tests.providers.remote.far_podman import FarPodman
from tests.support.user import eventually


class PodmanService(FarPodman):
    def __init__(self, stack, near):
        super().__init__(stack, near)
        self.socket = self.folder / "api.sock"
        command = ["podman", "system", "service", "--time=0", f"unix://{self.socket}"]
        server = stack.enter_context(subprocess.Popen(command, env=self.env, cwd="/", **self.as_user))
        stack.callback(server.terminate)
        eventually(self.socket.exists, "Podman listens")
        # Longer than an address, and with what a URL would take for something else.
        self.long_socket = Path(tempfile.mkdtemp(prefix="100% é+#?" + "-" * 100, dir=near), "api.sock")
        self.long_socket.symlink_to(self.socket)
        self.options = {"socket": f"unix://{self.long_socket}"}

    def load(self, archive, *names, settings=()):
        """Imports a root folder's tar file as an image with these names."""
        changes = [f"--change={each}" for each in ("ENV PATH=/usr/local/bin:/usr/bin", *settings)]
        self.podman("import", *changes, "-", names[0], input=archive)
        for name in names[1:]:
            self.podman("tag", names[0], name)
