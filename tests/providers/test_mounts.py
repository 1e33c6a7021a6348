import os
import stat
from pathlib import Path

import pytest

from fanlane_providers.api import Bind, ProviderError

ODD = "a b,c:d=e 'f' \"g\" \\h é\n\udcff $(i)"


@pytest.fixture(params=["bubblewrap 0.8", "bubblewrap 0.11", "podman"])
def backend(request):
    return request.param


async def test_overlay_takes_the_writes_and_spares_the_lower(bench):
    lower = bench.make(f"lower {ODD}", edited="old\n", deleted="old\n")
    bench.make(f"lower {ODD}/remade", inside="old\n")
    layer = bench.overlay(lower, f"/home/{ODD}", name=f"layer {ODD}")
    sandbox = await bench.start(layer, workdir=layer.target)
    await bench.sh(sandbox, "echo new >> edited; chmod 755 edited; rm -r deleted remade; mkdir remade; ln -s /x link")
    await sandbox.hand_back()

    assert sorted(os.listdir(lower)) == ["deleted", "edited", "remade"]
    assert (lower / "edited").read_text() == "old\n"
    assert (layer.upper / "edited").read_text() == "old\nnew\n"
    assert stat.S_IMODE((layer.upper / "edited").stat().st_mode) == 0o755
    assert stat.S_ISCHR((layer.upper / "deleted").stat().st_mode)
    assert os.getxattr(layer.upper / "remade", "user.overlay.opaque") == b"y"
    assert {path.lstat().st_uid for path in layer.upper.iterdir()} == {os.geteuid()}
    assert os.listdir(layer.work) == []
    assert await bench.sh(await bench.start(layer, workdir=layer.target), "ls") == "edited\nlink\nremade\n"


async def test_mounts_go_anywhere(bench):
    source = bench.make(f"source {ODD}", file="found\n")
    places = ["/tmp/x/y", "/var/tmp/x", "/usr/local/new/x", "/usr/share", "/lib/new", "/root/x", "/run/x", f"/{ODD}"]
    binds = [Bind(source, Path(place)) for place in places]
    layers = [bench.overlay(source, f"{top}/layer", name=top[1:]) for top in ("/tmp", "/usr", "/etc")]
    sandbox = await bench.start(*binds, *layers, scratch=bench.make("/".join(["long" * 50] * 4 + [ODD])))
    targets = [mount.target for mount in (*binds, *layers)]
    assert await bench.sh(sandbox, 'for each; do cat "$each/file"; done', *targets) == "found\n" * len(targets)
    assert not Path("/usr/local/new").exists()


async def test_mounts_nest_in_any_order_and_files_cover_files(bench):
    outer, inner = bench.make("outer", file="outer\n", kept="kept\n"), bench.make("inner", file="inner\n")
    (outer / "link").symlink_to("kept")
    sandbox = await bench.start(
        Bind(inner / "file", Path("/a/new/layer/deep/file")),
        Bind(inner / "file", Path("/a/new/layer/file")),
        Bind(inner / "file", Path("/a/file")),
        Bind(inner / "file", Path("/etc/hosts")),
        bench.overlay(outer, "/a/new/layer"),
        Bind(outer, Path("/a")),
    )
    inners = await bench.sh(sandbox, "cat /a/file /a/new/layer/file /a/new/layer/deep/file /etc/hosts")
    assert inners == "inner\n" * 4
    assert await bench.sh(sandbox, "cat /a/link /a/new/layer/kept") == "kept\n" * 2
    assert (await bench.attempt(sandbox, "echo > /a/kept"))[0] != 0
    assert sorted(os.listdir(outer)) == ["file", "kept", "link"]


async def test_only_writable_mounts_can_be_written(bench):
    shared = bench.make("shared")
    layer = bench.overlay(bench.make("lower"), "/layer")
    sandbox = await bench.start(
        Bind(shared, Path("/open"), writable=True), Bind(shared, Path("/open/../closed")), layer
    )
    script = 'for each; do if touch "$each/probe" 2>/dev/null; then echo "$each"; fi; done'
    written = await bench.sh(sandbox, script, "/", "/etc", "/usr", "/closed", "/open", "/layer", "/tmp", "/dev/shm")
    assert written.split() == ["/open", "/layer", "/tmp", "/dev/shm"]
    assert (shared / "probe").stat().st_uid == os.geteuid()
    undo = "mount -o remount,bind,rw /closed; touch /closed/again; touch /open/control"
    await bench.sh(sandbox, 'unshare --map-root-user --mount sh -c "$1"', undo)
    assert sorted(os.listdir(shared)) == ["control", "probe"]


async def test_link_left_by_a_sandbox_does_not_steer_a_later_mount(bench):
    outside, layer = bench.make("outside"), bench.overlay(bench.make("lower"), "/layer")
    inner = Bind(bench.make("inner"), Path("/layer/modules/made"))
    (layer.upper / "modules").symlink_to(outside)
    with pytest.raises(ProviderError, match="/layer/modules is a symbolic link"):
        await bench.start(layer, inner)
    assert os.listdir(outside) == []
    (layer.upper / "modules").unlink()
    await bench.sh(await bench.start(layer, inner), "test -d /layer/modules/made")


async def test_private_files_and_a_strict_umask(bench):
    before = os.umask(0o077)
    try:
        layer = bench.overlay(bench.make("lower", file="mine\n"), "/deep/down/layer")
        sandbox = await bench.start(layer)
    finally:
        os.umask(before)
    assert await bench.sh(sandbox, "id -un; cat /deep/down/layer/file") == "lane\nmine\n"
