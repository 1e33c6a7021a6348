"""Incus daemons of the tests' own. Each has its own namespaces, state and cgroup, and cannot see the tests' files."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil

from tests.providers.remote.machines import Cable
from tests.support.user import eventually

PORT = 8443
# It enters its new cgroup before making the namespace in which that is the root.
_START = 'echo $$ > "$1/cgroup.procs"; shift; exec unshare -nmCuipf --kill-child --mount-proc "$@"'
_INSIDE = """
mount -t sysfs sysfs /sys; mount -t cgroup2 cgroup2 /sys/fs/cgroup
for folder in /run /var/log /var/cache "$1"; do mount -t tmpfs hidden "$folder"; done
hostname "$2"; ip link set lo up
"$3" & while :; do wait; sleep 1; done
"""


def _run(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, timeout=240, **{"input": "", **options})
    assert done.returncode == 0, f"{argv}: {done.stderr}"
    return done.stdout


def _own_cgroup():
    mounted = next(each.mountpoint for each in psutil.disk_partitions(all=True) if each.fstype == "cgroup2")
    return Path(mounted + Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip())


class Network:
    """A bridge in the tests' own network namespace, and a client certificate."""

    def __init__(self, stack, near, subnet):
        self.stack, self.near, self.subnet, self.bridge = stack, near, f"10.77.{subnet}", f"pool{subnet}"
        _run("ip", "link", "add", self.bridge, "up", "type", "bridge")
        stack.callback(_run, "ip", "link", "delete", self.bridge)
        _run("ip", "address", "add", f"{self.subnet}.254/24", "dev", self.bridge)
        self.keys = Path(tempfile.mkdtemp(prefix="incus-", dir=near))
        self.client = self.certificate("client")

    def certificate(self, name):
        certificate, key = (str(self.keys / f"{name}.{ending}") for ending in ("crt", "key"))
        curve = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:secp384r1", "-sha384", "-nodes")
        _run("openssl", "req", "-x509", *curve, "-subj", f"/CN={name}", "-keyout", key, "-out", certificate)
        return {"client_certificate": certificate, "client_key": key}


class Incusd:
    def __init__(self, network, number):
        self.network, self.name, self.host = network, f"n{number}", f"{network.subnet}.{number}"
        stack = network.stack
        self.folder = Path(tempfile.mkdtemp(prefix="far-", dir="/var/tmp"))
        self.folder.chmod(0o711)
        stack.callback(shutil.rmtree, self.folder)
        self._env = {"PATH": os.environ["PATH"], "INCUS_DIR": str(self.folder), "HOME": str(self.folder)}
        # Or it would try its makers' image server as it starts.
        self._env["INCUS_SKIP_INSTANCE_TYPES"] = "true"
        self._cgroup = _own_cgroup() / f"fanlane-test-{secrets.token_hex(4)}"
        self._cgroup.mkdir()
        stack.callback(self._remove_cgroup)
        daemon = shutil.which("incusd", path="/usr/libexec/incus:/opt/incus/bin:/usr/sbin")
        inside = ["sh", "-ec", _INSIDE, "sh", network.near, self.name, daemon]
        with (self.folder / "log").open("w") as log:
            argv, streams = ["sh", "-ec", _START, "sh", self._cgroup, *inside], {"stdout": log, "stderr": log}
            self._process = subprocess.Popen(argv, env=self._env, cwd="/", start_new_session=True, **streams)
        stack.callback(self.switch_off)
        self.incus("admin", "waitready")
        self._wire = f"{network.bridge}{self.name}"
        peer = ("peer", "name", "eth0", "netns", str(self._process.pid))
        _run("ip", "link", "add", self._wire, "up", "master", network.bridge, "type", "veth", *peer)
        self.sh(f"ip address add {self.host}/24 dev eth0; ip link set eth0 up")

    def found(self):
        """Makes it a server with a pool, which trusts the network's client."""
        self.incus("config", "set", f"core.https_address={self.host}:{PORT}", "images.auto_update_interval=0")
        self.incus("storage", "create", "default", "dir")
        certificate = Path(self.network.client["client_certificate"]).read_text()
        self.incus("config", "trust", "add-certificate", "/dev/stdin", "--name=tests", input=certificate)
        self.cable = self.network.stack.enter_context(contextlib.closing(Cable(self.host, PORT)))
        return self

    def join(self, first):
        first.incus("cluster", "enable", first.name)
        token = first.incus("cluster", "add", self.name, "--quiet").split()[-1]
        seed = {"cluster": {"enabled": True, "server_address": f"{self.host}:{PORT}", "cluster_token": token}}
        self.incus("admin", "init", "--preseed", input=json.dumps(seed))
        return self

    @property
    def options(self):
        pinned = self.network.keys / f"{self.name}.crt"
        shutil.copy(min(self.folder.glob("[cs]*er.crt")), pinned)
        return {"url": f"https://127.0.0.1:{self.cable.port}", "server_certificate": str(pinned), **self.network.client}

    def incus(self, *arguments, **options):
        return _run("incus", "--force-local", *arguments, env=self._env, **options)

    def sh(self, script):
        """Runs in its namespaces."""
        return _run("nsenter", "--target", str(self._process.pid), "--net", "--mount", "sh", "-ec", script)

    def instances(self):
        return json.loads(self.incus("query", "/1.0/instances?recursion=1"))

    containers = instances

    def unplug(self):
        """As when a machine loses power, nothing tells the others."""
        _run("ip", "link", "set", self._wire, "down")
        self.switch_off()

    def switch_off(self):
        self._process.kill()
        self._process.wait()
        eventually(lambda: "populated 0" in (self._cgroup / "cgroup.events").read_text(), "its processes end")

    def _remove_cgroup(self):
        for folder, _, _ in os.walk(self._cgroup, topdown=False):
            os.rmdir(folder)
