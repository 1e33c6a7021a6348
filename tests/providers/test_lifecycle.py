import asyncio
import contextlib
import json
import os
import random
from asyncio.subprocess import PIPE
from pathlib import Path

import pytest

from fanlane_providers.api import Bind, Limits, Overlay, ProviderError
from tests.providers.backends import on_every_backend

DAEMONS = 'setsid sh -c "sleep 1000; : $MARK" & mkdir -p /tmp/a/b; chmod 0 /tmp/a; echo half > /layer/f; echo up; wait'


def traces(*marks):
    """Every process, mount, cgroup and temporary folder that has one of these in its name or environment."""
    found = [path for mark in marks for top in ("/tmp", "/sys/fs/cgroup") for path in Path(top).glob(mark)]
    found += [path for mark in marks for path in Path("/sys/fs/cgroup").glob(f"*/{mark}")]
    for name in ("cmdline", "environ", "mountinfo"):
        for path in Path("/proc").glob(f"[0-9]*/{name}"):
            with contextlib.suppress(OSError):
                text = path.read_bytes()
                found += [path for mark in marks if mark.encode() in text]
    return found


def marked_spec(bench):
    return bench.spec(bench.overlay(bench.make("lower"), "/layer"), env={"PATH": "/usr/bin:/bin", "MARK": bench.owner})


async def marks(bench, spec):
    """What the traces of a sandbox have in common, as soon as it has been recorded."""
    record = bench.state / bench.provider.name / "sandboxes" / spec.name
    await until(record.exists)
    engine = json.loads(record.read_text())["engine"]
    return [bench.owner, spec.name, *([Path(engine).name] if engine else [])]


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.005)


async def assert_clean(bench, marks):
    assert traces(*marks) == []
    assert await bench.provider.list(bench.owner) == []
    assert list(bench.folder.glob("scratch/*")) + list(bench.folder.glob("layer/work/*")) == []


@on_every_backend
async def test_hand_back_leaves_only_the_changes(bench):
    descriptors, spec = set(os.listdir("/proc/self/fd")), marked_spec(bench)
    sandbox = await bench.provider.create(spec)
    await bench.sh(sandbox, "perl -e 'chdir q(/tmp); mkdir q(deep) and chdir q(deep) for 1..1500'")
    process = await sandbox.exec(["sh", "-c", DAEMONS])
    await process.stdout.readline()
    seen = await marks(bench, spec)
    # Of gVisor's processes, the host sees only the engine's.
    assert all(traces(mark) for mark in (seen[-1:] if bench.provider.name == "gvisor" else seen))
    await asyncio.gather(sandbox.hand_back(), sandbox.hand_back())

    assert process.returncode == 137
    await process.communicate()
    await assert_clean(bench, seen)
    assert (bench.folder / "layer/upper/f").read_text() == "half\n"
    assert set(os.listdir("/proc/self/fd")) <= descriptors
    with pytest.raises(ProviderError, match="has ended"):
        await sandbox.exec(["true"])


@on_every_backend
async def test_sandbox_dies_with_its_maker_and_another_process_clears_up(bench):
    spec = marked_spec(bench)
    maker = await bench.start_elsewhere(spec, DAEMONS, stdout=PIPE)
    assert await maker.stdout.readline() == b"up\n"
    seen = await marks(bench, spec)
    assert traces(*seen)
    maker.kill()
    await until(lambda: not traces(*seen))

    assert (await bench.provider.list(bench.owner), await bench.provider.list("another")) == ([spec.name], [])
    await bench.provider.destroy(spec.name)
    await bench.provider.destroy(spec.name)
    await assert_clean(bench, seen)
    assert (bench.folder / "layer/upper/f").read_text() == "half\n"
    await maker.wait()


async def test_destroy_ends_a_live_sandbox_of_another_process_and_no_other(bench):
    spec, bystander = marked_spec(bench), await bench.start(owner="another", scratch=bench.folder / "apart")
    maker = await bench.start_elsewhere(spec, DAEMONS, stdout=PIPE)
    await maker.stdout.readline()
    seen = await marks(bench, spec)
    await bench.provider.destroy(spec.name)
    assert await maker.wait() == 137
    await until(lambda: not traces(*seen))
    await assert_clean(bench, seen)
    assert await bench.sh(bystander, "echo alive") == "alive\n"


async def test_start_can_be_killed_or_cancelled_at_any_moment(bench):
    moments, longest = random.Random(1), 0.4 if bench.provider.name == "podman" else 0.06
    for _ in range(4):
        spec = marked_spec(bench)
        maker = await bench.start_elsewhere(spec, DAEMONS, stdout=PIPE)
        seen = await marks(bench, spec)
        await asyncio.sleep(moments.uniform(0, longest))
        maker.kill()
        await maker.wait()
        await until(lambda seen=seen: not traces(*seen))
        await bench.provider.destroy(spec.name)
        await assert_clean(bench, seen)

        starting = asyncio.create_task(bench.provider.create(spec))
        seen = await marks(bench, spec)
        await asyncio.sleep(moments.uniform(0, longest))
        starting.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await (await starting).hand_back()
        await assert_clean(bench, seen)


async def test_bad_specs_are_refused_and_leave_nothing(bench):
    file, taken = bench.make("files", file="") / "file", bench.spec(owner="another", scratch=bench.folder / "apart")
    bench.sandboxes.append(first := await bench.provider.create(taken))
    for spec, words in [
        (bench.spec(name="../x"), "cannot name a sandbox"),
        (bench.spec(name=taken.name), "exists"),
        (bench.spec(Bind(bench.folder / "missing", Path("/x"))), "missing, which does not exist"),
        (bench.spec(Bind(file, Path("x"))), "relative"),
        (bench.spec(Bind(file, Path("/usr/bin"))), "/usr/bin is a folder"),
        (bench.spec(Bind(file, Path("/etc/hosts/x"))), "/etc/hosts is a file"),
        (bench.spec(Bind(bench.project, Path("/"))), "itself needs"),
        (bench.spec(Bind(file, Path("/proc/x"))), "itself needs"),
        (bench.spec(Overlay(bench.project, Path("/x"), bench.project, Path("/dev/shm"))), "two file systems"),
        (
            bench.spec(Overlay(bench.project, Path("/x"), bench.project, bench.project)),
            "cannot start a sandbox: .*ount",
        ),
        (bench.spec(workdir=Path("/nowhere")), "no folder /nowhere"),
        (bench.spec(sockets={70000: file}), "not a port"),
        (bench.spec(limits=Limits(memory=0)), "limit on memory"),
        (bench.spec(scratch=file), "Not a directory"),
        (bench.spec(image="--all"), "image"),
    ]:
        with pytest.raises(ProviderError, match=words):
            await bench.provider.create(spec)
        await assert_clean(bench, [spec.name] if spec.name.startswith("test") and spec.name != taken.name else [])
    with pytest.raises(ProviderError, match="cannot name a sandbox"):
        await bench.provider.destroy("../probe.json")
    assert await bench.sh(first, "echo alive") == "alive\n"
