"""The agents over a socket pair, with no VM or container around them. Python's and Perl's must behave alike."""

import asyncio
import os
import random
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from fanlane_providers import guest
from fanlane_providers.api import Limits, SandboxSpec
from fanlane_providers.backends.oci.runtime import command
from fanlane_providers.common.agent_runtime import AgentRuntime
from fanlane_providers.common.link import Link
from fanlane_providers.guest import wire
from tests.providers.remote.machines import free_port

ENV = {"PATH": "/usr/bin:/bin"}
# As a VM imports it: with no site, and nothing of the package around it.
AS_IN_A_VM = [sys.executable, "-I", "-S", "-c"]
FIND_GUEST = f"import sys; sys.path.append({str(Path(guest.__file__).parents[1])!r})\n"
OWN_TERMINALS = ["bwrap", "--bind", "/", "/", "--dev", "/dev"]
UNCONFINED = """import os
from guest.agent import Agent
class Unconfined(Agent):
    _root, _ids = "", (-1, -1)
    def _build(self, *_): return b""
    def _confine(self): pass
    def _passed_limit(self): return "memory" if os.path.exists("too-much") else None
    def _kill_all(self): return [os.kill(pid, 9) for pid in self._programs.values()]
agent = Unconfined()
agent.serve(0, 1)
for descriptor in map(int, sys.argv[1:]):
    agent.serve(descriptor, descriptor)"""


@pytest.fixture(params=["python", "perl"])
def language(request):
    return request.param


@pytest.fixture
async def runtime(language, tmp_path, short_path):
    spec = SandboxSpec("a", "me", tmp_path, (), tmp_path, {}, {free_port(): short_path}, Limits(memory=1 << 20))
    argv = command(spec) if language == "perl" else [*AS_IN_A_VM, FIND_GUEST + UNCONFINED]
    ours, theirs = socket.socketpair()
    with theirs, subprocess.Popen([*OWN_TERMINALS, *argv], stdin=theirs, stdout=theirs, cwd=tmp_path):
        theirs.close()
        await (link := Link(ours, spec.sockets)).greeting()
        if language == "python":
            await link.set_up(spec.limits)
        yield AgentRuntime(link, spec, None)
        await link.close()


async def test_streams_arguments_and_statuses_arrive_exactly(runtime, tmp_path):
    noise, script = random.Random(1).randbytes(1 << 20), 'printf "%s|" "$@" "$EMPTY" "$ODD" "$PWD" >&2; cat; exit 3'
    program = await runtime.exec(["sh", "-c", script, "sh", "", "a\nb"], ENV | {"EMPTY": "", "ODD": "\udcff"})
    assert await program.communicate(noise) == (noise, b"|a\nb||\xff|%s|" % bytes(tmp_path))
    missing, sleeper = await runtime.exec(["no-such-program"], ENV), await runtime.exec(["cat"], ENV)
    assert sleeper.pid == 0, "a pause would stop whichever process of the host has the guest's number"
    sleeper.send_signal(signal.SIGKILL)
    assert b"no-such-program" in (await missing.communicate())[1]
    assert [await each.wait() for each in (program, missing, sleeper)] == [3, 127, 137]
    await sleeper.communicate()


async def test_a_terminal_has_its_size_and_can_be_resized(runtime, tmp_path):
    link, argv = runtime.link, ["sh", "-c", "stty size; read -r _; stty size"]
    program = link.program(number := link.number())
    reader, writer = await asyncio.open_connection(sock=link.join(number))
    await link.ask(wire.RUN, 31, 91, tmp_path, len(argv), *argv, "PATH", ENV["PATH"], number=number)
    assert await reader.readline() == b"31 91\r\n"
    link.tell(wire.RESIZE, number, 40, 100)
    writer.write(b"\n")
    assert (await reader.read(), await program.wait()) == (b"\r\n40 100\r\n", 0)
    writer.close()


async def test_connections_go_in_and_out_and_a_closed_port_is_an_error(runtime, short_path):
    async def echo(reader, writer):
        writer.write(await reader.read())
        writer.close()

    async with await asyncio.start_unix_server(echo, short_path):
        reader, writer = await asyncio.open_connection(sock=await runtime.dial(*runtime.spec.sockets))
        writer.write(b"there and back")
        writer.write_eof()
        assert await reader.read() == b"there and back"
        writer.close()
    with socket.socket() as closed, pytest.raises(OSError, match="refused"):
        closed.bind(("127.0.0.1", 0))
        await runtime.dial(closed.getsockname()[1])


@pytest.mark.parametrize("language", ["python"])
async def test_the_host_hears_of_a_passed_limit_before_the_exit(runtime):
    program = await runtime.exec(["sh", "-c", "touch too-much; exec cat"], ENV)
    assert (await program.wait(), runtime.breach()) == (137, "passed its memory limit of 1 MiB")
    await program.communicate()


async def test_after_a_hang_up_as_for_a_snapshot_only_daemons_go_on_and_the_ways_out_are_the_new_hosts(tmp_path):
    (first, first_inside), (second, second_inside) = socket.socketpair(), socket.socketpair()
    old, new = ({free_port(): tmp_path / "socket"} for _ in range(2))
    spec, later = SandboxSpec("a", "me", tmp_path, (), tmp_path, {}), second_inside.fileno()
    argv = [*AS_IN_A_VM, FIND_GUEST + UNCONFINED, str(later)]
    os.mkfifo(tmp_path / "fifo")
    with subprocess.Popen(argv, stdin=first_inside, stdout=first_inside, pass_fds=[later]), first, second:
        first_inside.close()
        second_inside.close()
        runtime = AgentRuntime(Link(first, old), spec, None)
        await runtime.link.set_up(spec.limits)
        script = "timeout 60 sh -c 'echo daemon > fifo' & echo $$; exec sleep 60"
        program = await runtime.exec(["sh", "-c", script], ENV)
        pid = int(await program.stdout.readline())
        await runtime.link.close()

        runtime.link = Link(second, new)
        await runtime.link.set_up(spec.limits)
        script = f"while kill -0 {pid} 2>/dev/null; do sleep 0.01; done; cat fifo"
        assert await (await runtime.exec(["sh", "-c", script], ENV)).communicate() == (b"daemon\n", b"")
        (await runtime.dial(*new)).close()
        with pytest.raises(OSError, match="refused"):
            await runtime.dial(*old)
        await runtime.link.close()


def test_a_vm_imports_nothing_that_is_slow_when_emulated():
    script = f"{FIND_GUEST}import guest.vm; print(*sys.modules)"
    imported = set(subprocess.check_output([*AS_IN_A_VM, script], text=True).split())
    assert "guest.agent" in imported
    assert imported & {"asyncio", "collections", "enum", "json", "re", "socket", "typing"} == set()
