import ctypes
import errno
import os
import platform
import subprocess
from pathlib import Path

from fanlane_providers.api import Bind
from tests.providers.backends import on_every_backend

KEYCTL = {"x86_64": 250}.get(platform.machine(), 219)
SESSION_KEYRING = (KEYCTL, 0, -3, 0)


async def test_program_is_an_ordinary_user_with_no_privileges(bench):
    sandbox = await bench.start()
    lines = (await bench.sh(sandbox, "cat /proc/self/status")).splitlines()
    status = {line.split(":")[0]: line.split()[1:] for line in lines}
    assert "0" not in status["Uid"] + status["Gid"]
    assert {int(status[name][0], 16) for name in ("CapPrm", "CapEff", "CapBnd", "CapAmb")} == {0}
    assert (status["NoNewPrivs"], status["Seccomp"]) == (["1"], ["2"])
    assert {"no capabilities", "no new privileges", "seccomp filter"} <= set(sandbox.authority.hardening)
    assert await bench.sh(sandbox, "getent passwd $(id -u) | cut -d: -f6") == "/tmp/my home é\n"
    assert await bench.sh(sandbox, "find /proc/sys/kernel/core_pattern /project -maxdepth 0 -writable") == "/project\n"


@on_every_backend
async def test_host_toolchain_works(bench):
    script = """echo 'int main() { return 0; }' > a.c; cc a.c; ./a.out; git init -q; awk 'BEGIN {}'
        test -s /etc/ssl/certs/ca-certificates.crt; getent hosts localhost "$(uname -n)" """
    assert "127.0.0.1" in await bench.sh(await bench.start(), script)


@on_every_backend
async def test_the_hosts_secrets_and_processes_are_out_of_sight(bench):
    sandbox, paths = await bench.start(), ["/etc/shadow", "/etc/ssl/private", "/etc/ssl/certs"]
    assert await bench.sh(sandbox, 'for each; do test ! -e "$each" || echo "$each"; done', *paths) == "/etc/ssl/certs\n"
    with subprocess.Popen(["sh", "-c", "read _", "of-the-host"], stdin=subprocess.PIPE):
        commands = await bench.sh(sandbox, "cat /proc/[0-9]*/cmdline", "of-the-sandbox")
    assert "of-the-sandbox" in commands
    assert "of-the-host" not in commands


async def test_keyring_and_vsock_are_closed(bench):
    (bench.project / "calls.c").write_text(f"""
        #include <errno.h>
        #include <stdio.h>
        #include <sys/socket.h>
        #include <unistd.h>
        static void show(long result) {{ printf("%d ", result < 0 ? errno : 0); }}
        int main() {{
            show(syscall{SESSION_KEYRING});
            show(socket(AF_VSOCK, SOCK_STREAM, 0));
            show(socket(AF_INET, SOCK_STREAM, 0));
        }}""")
    assert await bench.sh(await bench.start(), "cc calls.c; ./a.out") == f"{errno.ENOSYS} {errno.ENOSYS} 0 "
    assert ctypes.CDLL(None).syscall(*map(ctypes.c_long, SESSION_KEYRING)) > 0


async def test_bubblewrap_nests(bench, tools):
    sandbox = await bench.start(
        Bind(tools / "bubblewrap", Path("/inner")), bench.overlay(bench.make("lower"), "/layer")
    )
    inner = "touch /layer/allowed; touch /project/refused; echo $$"
    script = '/inner/bin/bwrap --unshare-all --ro-bind / / --bind /layer /layer --proc /proc --dev /dev sh -c "$1"'
    assert await bench.sh(sandbox, script, inner) == "2\n"
    assert (os.listdir(bench.folder / "layer/upper"), os.listdir(bench.project)) == (["allowed"], [])
