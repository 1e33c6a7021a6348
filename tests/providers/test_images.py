import asyncio
import io
import os
import re
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from fanlane_providers.api import Bind, ProviderError

# The images go in the store of the test user's own Podman.
USUAL = {name: os.environ[name] for name in ("HOME", "XDG_RUNTIME_DIR") if name in os.environ}


@pytest.fixture
def backend():
    return "podman"


@pytest.fixture
def image(bench, monkeypatch):
    for variable, value in USUAL.items():
        monkeypatch.setenv(variable, value)
    return f"localhost/test-{bench.owner}"


def podman(*arguments, stdin=None):
    return subprocess.run(["podman", *arguments], input=stdin, capture_output=True, check=True).stdout


def build(name, release, shell=True):
    """bash and its libraries, with files that only the image's root could read."""
    libraries = re.findall(r"/\S+", subprocess.check_output(["ldd", "/bin/bash"], text=True))
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:

        def add(path, data=b"", **fields):
            member = tarfile.TarInfo(path).replace()
            for field, value in {"size": len(data), **fields}.items():
                setattr(member, field, value)
            tar.addfile(member, io.BytesIO(data))

        for path in ("/bin/bash", *libraries):
            tar.add(path)
        add("etc/release", release.encode(), mode=0o400, uid=123)
        add("etc/passwd", b"root:x:0:0::/:/bin/sh\n")
        add("opt/closed", type=tarfile.DIRTYPE, mode=0o500, uid=123)
        add("opt/closed/same", type=tarfile.LNKTYPE, linkname="etc/release")
        if shell:
            add("bin/sh", type=tarfile.SYMTYPE, linkname="/bin/bash")
    podman("import", "-", name, stdin=archive.getvalue())


async def test_image_is_the_root_and_needs_only_a_shell(bench, image, short_path):
    def greet(_, writer):
        writer.write(b"hello\n")
        writer.close()

    build(image, "one")
    mounts = Bind(bench.make("tool", file="tool"), Path("/opt/tool")), bench.overlay(bench.make("lower"), "/layer")
    with closing(await asyncio.start_unix_server(greet, short_path)):
        options = {"image": image, "sockets": {3128: short_path}}
        sandbox, _ = await asyncio.gather(bench.start(*mounts, **options), bench.start(**options))
        script = """read line < /dev/tcp/127.0.0.1/3128; echo > /layer/file
            echo $line $(< /etc/release) $(< /opt/closed/same) $(< /opt/tool/file) $((UID > 0)) /usr/bin/git*"""
        assert await bench.sh(sandbox, script) == "hello one one tool 1 /usr/bin/git*\n"
    assert "Read-only" in (await bench.attempt(sandbox, "echo > /opt/closed/new"))[2]
    assert image in sandbox.authority.root
    assert {path.lstat().st_uid for path in bench.state.rglob("*")} == {os.geteuid()}
    assert podman("ps", "--all", "--quiet", f"--filter=ancestor={image}") == b""

    build(image, "two")
    assert await bench.sh(await bench.start(image=image), "echo $(< /etc/release)") == "two\n"


async def test_unusable_images_are_refused_with_the_fix(bench, image):
    with pytest.raises(ProviderError, match=f"podman pull {image}"):
        await bench.start(image=image)
    build(image, "one", shell=False)
    with pytest.raises(ProviderError, match="has no /bin/sh"):
        await bench.start(image=image)
