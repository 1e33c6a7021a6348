"""Trees go from the near side's scan to the far side's cache, here in one process."""

import asyncio
import os

import pytest

from fanlane_providers.api import ProviderError
from fanlane_providers.remote import trees
from fanlane_providers.remote.far import cache, places
from fanlane_providers.remote.far.wire import GREETING, Link
from fanlane_providers.remote.session import Session, Stream
from tests.support.user import tree


class Far:
    def __init__(self, folder):
        self.folder, self.sent = folder, bytearray()
        self.here, self.there = asyncio.StreamReader(), asyncio.StreamReader()
        self.session = Session(Stream(self.here, self._write, lambda: asyncio.sleep(0)), {}, 600)

    def _write(self, data):
        self.sent += data
        self.there.feed_data(data)

    async def run(self):
        await self.there.readline()
        self.here.feed_data(GREETING)
        await Link(self.here.feed_data, self._serve, near=False).run(self.there, 600)

    async def _serve(self, channels):
        request = await channels[0].receive()
        try:
            await cache.fetch(channels[0], request["digest"], request["size"])
            channels[0].send()
        except OSError as error:
            channels[0].send(error=str(error))

    def scan(self, source):
        return trees.scan(source, self.folder / "digests")

    async def send(self, scanned):
        self.sent.clear()
        await self.session.send(scanned)
        return self.folder / "trees" / scanned.digest


@pytest.fixture
async def far(tmp_path, monkeypatch):
    for module in (cache, places):
        monkeypatch.setattr(module, "CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(os, "lchown", lambda *_: None)
    for name in ("blobs", "trees", "locks", "drafts"):
        (tmp_path / "cache" / name).mkdir(parents=True)
    far = Far(tmp_path / "cache")
    running = asyncio.create_task(far.run())
    await far.session.begin()
    yield far
    running.cancel()
    await far.session.close()


@pytest.fixture
def source(tmp_path):
    (source := tmp_path / "source").joinpath("deep").mkdir(parents=True)
    for name, text in {"kept": "the first text", "deep/edited": "the second text", "twin": "the first text"}.items():
        (source / name).write_text(text)
    (source / "link").symlink_to("/nowhere")
    (source / "twin").chmod(0o755)
    return source


async def test_only_what_changed_travels_and_the_earlier_tree_stays(far, source):
    before, first = tree(source), await far.send(far.scan(source))
    assert far.sent.count(b"the first text") == 1
    # With its size and its time kept.
    time = (source / "deep/edited").stat().st_mtime_ns
    (source / "deep/edited").write_text("the SECOND text")
    os.utime(source / "deep/edited", ns=(time, time))
    (source / "kept").chmod(0o700)
    second = await far.send(far.scan(source))
    assert b"SECOND" in far.sent and b"first" not in far.sent
    assert (tree(first), tree(second)) == (before, tree(source))
    assert (second / "deep/edited").stat().st_mtime_ns == time


async def test_a_file_that_changes_on_the_way_is_not_cached(far, source):
    scanned = far.scan(source)
    (source / "deep/edited").write_text("short")
    with pytest.raises(ProviderError, match="changed while it was being sent"):
        await far.send(scanned)
    assert tree(await far.send(far.scan(source))) == tree(source)


async def test_what_has_not_been_used_for_long_is_pruned(far, source):
    os.utime(source / "deep/edited", (0, 0))
    old = await far.send(far.scan(source))
    (source / "deep/edited").unlink()
    recent = await far.send(far.scan(source))
    (far.folder / "locks/use").touch()
    for path in (old, far.folder / "locks/use"):
        os.utime(path, (0, 0))
    cache.enter()
    assert (old.exists(), tree(recent)) == (False, tree(source))
    assert b"the second text" not in [blob.read_bytes() for blob in (far.folder / "blobs").iterdir()]
