"""What can be shown with no VM: options, probes, the wire, and a guest that misbehaves."""

import asyncio
import os
import pickle
import random
import socket
import struct
import subprocess
import sys

import pytest

from fanlane_providers import registry
from fanlane_providers.api import ProviderError
from fanlane_providers.vms import hardware
from fanlane_providers.vms.guest import wire
from fanlane_providers.vms.link import Link


@pytest.mark.parametrize(
    ("kind", "options", "said"),
    [
        ("quicksand", {"accel": "auto"}, 'Give "kvm" or "tcg"'),
        ("quicksand", {"accel": 1}, "Give a string"),
        ("microsandbox", {"accel": "tcg"}, "has no option 'accel'"),
    ],
)
def test_a_bad_option_is_refused(tmp_path, kind, options, said):
    with pytest.raises(ProviderError, match=said):
        registry.load(kind, tmp_path, options)


@pytest.mark.parametrize("kind", ["quicksand", "microsandbox"])
async def test_a_missing_extra_is_named(tmp_path, monkeypatch, kind):
    provider = pickle.loads(pickle.dumps(registry.load(kind, tmp_path)))
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    probe = await provider.probe()
    assert not probe.usable and f"fanlane[{kind}]" in probe.reason


def test_a_probe_imports_no_sdk(tmp_path):
    script = """import asyncio, pathlib, sys
from fanlane_providers import registry
for kind in ("quicksand", "microsandbox"):
    asyncio.run(registry.load(kind, pathlib.Path(sys.argv[1])).probe())
print(sorted({"microsandbox", "quicksand_core", "fanlane_providers.vms"} & set(sys.modules)))"""
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    assert printed == "['fanlane_providers.vms']\n"


def test_a_kvm_device_is_not_enough(tmp_path, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    processors, device = tmp_path / "cpuinfo", tmp_path / "kvm"
    device.touch(0o600)
    processors.write_text("flags : fpu hypervisor svm_lock\n")
    assert "nested virtualisation" in hardware.obstacle(processors, device)
    processors.write_text("model name : AMD EPYC\nflags : fpu svm\n")
    assert (hardware.obstacle(processors, device), hardware.emulated(processors)) == (None, False)
    device.chmod(0)
    assert "usermod" in hardware.obstacle(processors, device)
    assert "modprobe" in hardware.obstacle(processors, tmp_path / "missing")
    processors.write_text("model name : QEMU TCG CPU version 2.5+\nflags : fpu svm\n")
    assert hardware.emulated(processors)


async def carried(sender, receiver, stream):
    """The two ends of a stream that crosses the wire."""
    (near, sent), (delivered, far) = socket.socketpair(), socket.socketpair()
    receiver.deliver_to(stream, delivered.detach())
    sender.send_from(stream, sent.detach())
    return await asyncio.open_connection(sock=near), await asyncio.open_connection(sock=far)


async def test_a_stream_that_nobody_reads_holds_up_no_other_and_loses_nothing():
    loop, noise = asyncio.get_running_loop(), random.Random(1).randbytes(3 << 20)
    ends = [wire.Wire(loop, end.detach(), print, lambda: None) for end in socket.socketpair()]
    streams = [await carried(*ends, number) for number in (1, 2)]
    for (_, writer), _ in streams:
        writer.write(noise)
        writer.write_eof()
    for (_, near), (reader, far) in reversed(streams):
        assert await reader.read() == noise
        near.close()
        far.close()
    for end in ends:
        end.close()


class Guest:
    """Plays the agent, and may break the rules."""

    async def connect(self, sockets):
        ours, theirs = socket.socketpair()
        self.link = Link(ours, sockets, print)
        self.reader, self.writer = await asyncio.open_connection(sock=theirs)
        return self

    def send(self, kind, number, body=b""):
        self.writer.write(struct.pack("<BII", kind, number, len(body)) + body)

    async def receive(self):
        kind, number, size = struct.unpack("<BII", await self.reader.readexactly(9))
        return kind, number, await self.reader.readexactly(size)

    def close(self):
        self.writer.close()
        self.link.wire.close()


async def test_a_guest_reaches_only_the_sockets_that_it_was_granted(short_path):
    def greet(_, writer):
        writer.write(b"granted")
        writer.close()

    number = wire.FIRST_OF_GUEST + 1
    async with await asyncio.start_unix_server(greet, short_path):
        guest = await Guest().connect({3128: short_path})
        for stream, port in ((number, b"3129"), (number, b"../s"), (number, b"9" * 5000), (2, b"3128")):
            guest.send(wire.ACCEPTED, stream, port)
            assert await guest.receive() == (wire.REFUSED, stream, b"")
        guest.send(wire.ACCEPTED, number, b"3128")
        assert await guest.receive() == (wire.JOINED, number, b"")
        assert await guest.receive() == (wire.DATA, number, b"granted")
        guest.close()


@pytest.mark.parametrize("flood", ["message", "stream"])
async def test_a_guest_that_sends_too_much_is_cut_off_and_its_programs_end(flood):
    guest, (unread, sink) = await Guest().connect({}), os.pipe()
    program = guest.link.program()
    guest.link.wire.deliver_to(program.number, sink)
    if flood == "message":
        guest.writer.write(struct.pack("<BII", wire.ANSWER, 2, 1 << 31))
    else:
        guest.send(wire.DATA, program.number, bytes(1 << 20))
    assert await program.wait() == 137
    with pytest.raises(ProviderError, match="has ended"):
        await guest.link.ask(wire.MEASURE)
    guest.link.wire.drop(program.number)
    os.close(unread)
    guest.close()


async def test_an_answer_is_checked_before_it_is_believed():
    guest = await Guest().connect({})

    async def measured(answer):
        asked = asyncio.create_task(guest.link.figures(2, wire.MEASURE))
        guest.send(wire.ANSWER, (await guest.receive())[1], answer)
        return await asked

    assert await measured(b"1 2") == [1, 2]
    for answer in (b"", b"1", b"1 2 3", b"-1 2", b"\xff 2"):
        with pytest.raises(ProviderError, match="makes no sense"):
            await measured(answer)
    guest.close()
