import io
import random
import subprocess
import tracemalloc
import zlib

import pytest

from fanlane.model.errors import FanlaneError
from fanlane.model.files import blob_id
from fanlane.store.objects import Objects

MB = 1 << 20
CONTENTS = {
    "empty": b"",
    "like a header": b"\0blob 3\0abc",
    "one piece with its header": bytes(MB - len(b"blob 1048563\0")),
    "compressible": bytes(3 * MB),
    "incompressible": random.Random(0).randbytes(2 * MB + 1),
}
every_content = pytest.mark.parametrize("content", CONTENTS.values(), ids=CONTENTS)


@pytest.fixture
def objects(tmp_path):
    return Objects(tmp_path / "objects")


def files_of(objects):
    return [path for path in objects.folder.rglob("*") if path.is_file()]


@every_content
def test_git_and_the_store_read_each_others_blobs(tmp_path, objects, content):
    def git(*arguments, feed=None):
        return subprocess.check_output(["git", "-C", tmp_path, *arguments], input=feed)

    git("init", "-q", "--bare")
    assert git("cat-file", "blob", objects.put(content)) == content
    git("fsck", "--strict", "--no-dangling")
    assert objects.read(git("hash-object", "-w", "--stdin", feed=content + b"!").decode().strip()) == content + b"!"


@every_content
def test_streaming_is_exact_and_takes_no_more_than_was_asked(objects, content):
    source = io.BytesIO(content + b"rest")
    oid = objects.put_file(source, len(content))
    pieces = list(objects.chunks(oid))
    assert (oid, b"".join(pieces), source.read()) == (blob_id(content), content, b"rest")
    assert max(map(len, pieces)) <= MB


def test_large_content_passes_in_bounded_memory(objects):
    tracemalloc.start()
    try:
        with open("/dev/zero", "rb") as zeros:
            assert sum(map(len, objects.chunks(objects.put_file(zeros, 48 * MB)))) == 48 * MB
        assert tracemalloc.get_traced_memory()[1] < 8 * MB
    finally:
        tracemalloc.stop()


def test_file_that_ends_early_stores_nothing(objects):
    with pytest.raises(EOFError):
        objects.put_file(io.BytesIO(b"abc"), 4)
    assert files_of(objects) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-1],
        lambda data: data[:20] + b"\xff" + data[21:],
        lambda data: zlib.compress(b"blob 5\0other"),
    ],
)
def test_damaged_content_is_an_error_until_it_is_stored_again(objects, damage):
    oid = objects.put(bytes(range(200)))
    [file] = files_of(objects)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(FanlaneError, match=oid):
        next(objects.chunks(oid))
    assert objects.read(objects.put(bytes(range(200)))) == bytes(range(200))


def test_keep_only_deletes_the_rest(objects):
    objects.retain(())
    wanted, unwanted = objects.put(b"wanted"), objects.put(b"unwanted")
    objects.retain({wanted, blob_id(b"never stored")})
    assert (objects.read(wanted), len(files_of(objects))) == (b"wanted", 1)
    with pytest.raises(FanlaneError, match=unwanted):
        objects.read(unwanted)
    assert objects.read(objects.put(b"unwanted")) == b"unwanted"
