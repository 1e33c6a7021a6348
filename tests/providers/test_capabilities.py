"""What the conformance suite leaves out: bad input, and capabilities used together."""

import asyncio
import os
from pathlib import Path

import pytest

from fanlane_providers.api import ProviderError
from fanlane_providers.conformance.servers import fetch


@pytest.fixture(params=["bubblewrap", "gvisor"])
def backend(request):
    return request.param


async def test_a_published_port_is_closed_while_nothing_listens_and_survives_a_restart(bench):
    sandbox = await bench.start()
    with pytest.raises(ProviderError, match="not a port"):
        await sandbox.publish(0)
    port = await sandbox.publish(3000)
    assert await fetch(port) == b""
    await sandbox.stop()
    assert await fetch(port) == b""
    with pytest.raises(ProviderError, match="is stopped"):
        await sandbox.metrics()
    await asyncio.gather(sandbox.start(), sandbox.start())
    await sandbox.exec(["socat", "TCP-LISTEN:3000,bind=127.0.0.1,fork", "EXEC:cat"])
    async with asyncio.timeout(120):
        while True:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(b"hello\n")
            (echo,) = await asyncio.gather(reader.readline(), return_exceptions=True)
            writer.close()
            if echo == b"hello\n":
                break
    await sandbox.hand_back()
    with pytest.raises(ProviderError, match="has ended"):
        await sandbox.start()


async def test_a_copy_that_fails_leaves_the_target_as_it_was(bench):
    sandbox, host = await bench.start(), bench.make("host", kept="kept")
    os.mkfifo(host / "fifo")
    await bench.sh(sandbox, "mkfifo /tmp/fifo")
    for copy, source, target, words in [
        (sandbox.copy_in, host / "missing", Path("/project/x"), "No such file"),
        (sandbox.copy_in, host / "fifo", Path("/project/x"), "no regular file"),
        (sandbox.copy_in, host / "kept", Path("/project"), "it is a folder"),
        (sandbox.copy_in, host / "kept", Path("/usr/x"), "Read-only|Permission denied"),
        (sandbox.copy_in, host / "kept", Path("x"), "relative"),
        (sandbox.copy_out, Path("/tmp/fifo"), host / "kept", "no regular file"),
        (sandbox.copy_out, Path("/dev/zero"), host / "kept", "no regular file"),
        (sandbox.copy_out, Path("/etc/hosts"), host / "missing/x", "No such file"),
    ]:
        with pytest.raises(ProviderError, match=words):
            await copy(source, target)
    assert (sorted(os.listdir(host)), (host / "kept").read_text()) == (["fifo", "kept"], "kept")
    assert os.listdir(bench.project) == []


async def test_cpu_time_does_not_fall_when_a_program_ends(bench):
    sandbox = await bench.start()
    process = await sandbox.exec(["sh", "-c", "while :; do :; done"])
    async with asyncio.timeout(120):
        while (busy := await sandbox.metrics()).cpu_seconds < 0.1:
            await asyncio.sleep(0.05)
    process.kill()
    await process.wait()
    assert (await sandbox.metrics()).cpu_seconds >= busy.cpu_seconds
