import os

import pytest

from fanlane_providers.api import Limits, ProviderError
from tests.providers.backends import on_every_backend

LIMITS = Limits(memory=64 << 20, processes=20)
HOLD = 'my $held = "x"; $held x= shift() << 20;'


@pytest.mark.parametrize(
    ("script", "breach"),
    [
        (f"for _ in 1 2 3 4; do setsid perl -e '{HOLD} sleep' 30 & done; wait", "passed its memory limit of 64 MiB"),
        (f"head -c 50M /dev/zero > /dev/shm/x; perl -e '{HOLD} sleep' 30", "passed its memory limit of 64 MiB"),
        ("for _ in $(seq 30); do sleep 1000 & done; wait", "passed its limit of 20 processes and threads"),
    ],
    ids=["several", "shared memory", "processes"],
)
@on_every_backend
async def test_only_the_greedy_sandbox_ends_and_it_says_why(bench, script, breach):
    greedy, modest = await bench.start(limits=LIMITS), await bench.start(limits=LIMITS)
    # Eight forks share these pages, which must count once.
    sharing = await modest.exec(
        ["perl", "-e", HOLD + "fork; fork; fork; syswrite STDOUT, 1; <STDIN>; 1 until wait < 0", "20"]
    )
    await sharing.stdout.readexactly(8)
    assert (await bench.attempt(greedy, script))[0] == 137
    assert greedy.breach == breach
    with pytest.raises(ProviderError, match=breach):
        await greedy.exec(["true"])
    await greedy.hand_back()
    await sharing.communicate()
    assert (sharing.returncode, modest.breach, greedy.breach) == (0, None, breach)


async def test_kernel_stops_forks_that_outrun_the_poll(bench):
    sandbox = await bench.start(limits=Limits(processes=20))
    count = "my $made = 0; while ($made < 200 && defined(my $pid = fork)) { $pid or sleep, exit; $made++ }"
    process = await sandbox.exec(["perl", "-e", f"<STDIN>; {count} open F, '>made'; print F $made; close F; sleep"])
    process.stdin.write(b"\n")
    # Without an await, so that no poll runs meanwhile.
    made = bench.project / "made"
    while not (made.exists() and made.read_text()):
        os.sched_yield()
    assert 20 < int(made.read_text()) <= 52
    assert await process.wait() == 137


async def test_authority_claims_a_cgroup_only_where_one_holds_the_limit(bench):
    sandbox = await bench.start(limits=Limits(memory=1 << 30, processes=100, cpus=0.5))
    script = "cat /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes"
    in_cgroup = str(1 << 30) in (await bench.attempt(sandbox, script))[1]
    limits = sandbox.authority.limits
    assert limits["memory"] == f"1 GiB, {'enforced by a cgroup' if in_cgroup else 'polled every 0.1 s, so not exact'}"
    assert limits["processes"].startswith("100, polled")
    assert in_cgroup or limits["cpus"] == "0.5, not enforced: that needs a cgroup"
    assert (await bench.start()).authority.limits == {}
