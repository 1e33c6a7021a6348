"""Trees go from the host's scan to the cache of a container's agent, here in a plain process."""

import os
import socket
import subprocess
import sys

import pytest

from fanlane_providers.common.link import Link
from fanlane_providers.guest import cache
from fanlane_providers.sync import transfer, trees
from tests.support.user import tree

AGENT = """import os, sys
from fanlane_providers.guest import paths
paths.CACHE, paths.USER = sys.argv[1], -1
from fanlane_providers.guest import container, wire
container.ContainerAgent().serve(0, 1, wire.NETWORK_WINDOW, 600)"""


class Machine:
    def __init__(self, folder, link):
        self.folder, self.link, self.sent = folder, link, bytearray()
        send = link.wire.send

        def recording(kind, number, body=b""):
            self.sent += body
            send(kind, number, body)

        link.wire.send = recording

    def scan(self, source):
        return trees.scan(source, self.folder / "digests")

    async def send(self, scanned):
        self.sent.clear()
        await transfer.send(self.link, scanned)
        return self.folder / "trees" / scanned.digest


@pytest.fixture
async def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CACHE", str(folder := tmp_path / "cache"))
    for name in ("blobs", "trees", "locks", "drafts"):
        (folder / name).mkdir(parents=True)
    ours, theirs = socket.socketpair()
    with theirs, subprocess.Popen([sys.executable, "-c", AGENT, folder], stdin=theirs, stdout=theirs):
        theirs.close()
        yield Machine(folder, link := Link(ours, {}, 600))
        await link.close()


@pytest.fixture
def source(tmp_path):
    (source := tmp_path / "source").joinpath("deep").mkdir(parents=True)
    for name, text in {"kept": "the first text", "deep/edited": "the second text", "twin": "the first text"}.items():
        (source / name).write_text(text)
    (source / "link").symlink_to("/nowhere")
    (source / "twin").chmod(0o755)
    return source


async def test_only_what_changed_travels_and_the_earlier_tree_stays(machine, source):
    before, first = tree(source), await machine.send(machine.scan(source))
    assert machine.sent.count(b"the first text") == 1
    # With its size and its time kept.
    time = (source / "deep/edited").stat().st_mtime_ns
    (source / "deep/edited").write_text("the SECOND text")
    os.utime(source / "deep/edited", ns=(time, time))
    (source / "kept").chmod(0o700)
    second = await machine.send(machine.scan(source))
    assert b"SECOND" in machine.sent and b"first" not in machine.sent
    assert (tree(first), tree(second)) == (before, tree(source))
    assert (second / "deep/edited").stat().st_mtime_ns == time


async def test_a_file_that_changes_on_the_way_is_not_cached(machine, source):
    scanned = machine.scan(source)
    (source / "deep/edited").write_text("short")
    with pytest.raises(OSError, match="changed while it was being sent"):
        await machine.send(scanned)
    assert tree(await machine.send(machine.scan(source))) == tree(source)


async def test_what_has_not_been_used_for_long_is_pruned(machine, source):
    os.utime(source / "deep/edited", (0, 0))
    old = await machine.send(machine.scan(source))
    (source / "deep/edited").unlink()
    recent = await machine.send(machine.scan(source))
    (machine.folder / "locks/use").touch()
    for path in (old, machine.folder / "locks/use"):
        os.utime(path, (0, 0))
    cache.enter()
    assert (old.exists(), tree(recent)) == (False, tree(source))
    assert b"the second text" not in [blob.read_bytes() for blob in (machine.folder / "blobs").iterdir()]


async def test_a_failure_is_heard_while_much_is_still_to_be_sent(machine, source):
    (source / "large").write_bytes(bytes(8 << 20))
    (machine.folder / "drafts").rmdir()
    scanned = machine.scan(source)
    (machine.folder / "blobs" / scanned.digest).write_bytes(scanned.blobs[scanned.digest])
    with pytest.raises(OSError, match=r"drafts.*No such file"):
        await machine.send(scanned)
