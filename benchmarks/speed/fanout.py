"""From the command to all diffs collected. Each lane edits one line."""

import json
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, median_low

from benchmarks.speed.bench import FANLANE, Bench, Row, seconds
from fanlane.fs.space import disk_used
from fanlane.model.text import byte_size

EDIT = "sed -i 1s/line/LINE/ src/0/0/0.txt"
RULES = {
    "network": {"allowedDomains": [], "deniedDomains": []},
    "filesystem": {"allowWrite": ["."], "denyRead": [], "denyWrite": []},
}


def move_out(bench: Bench, *folders: Path) -> int:
    """Returns the disk that the folders use. Deleting them would halve the speed of new files on ext4 for a while."""
    target = Path(tempfile.mkdtemp(dir=bench.home))
    for number, folder in enumerate(folders):
        folder.rename(target / str(number))
    bench.run("sync")
    return disk_used([target])


def rival(bench: Bench, lanes: int) -> tuple[float, int]:
    """Its seconds and its disk."""
    tools, trees, rules = Path(os.environ["FANLANE_DEV_TOOLS"]), bench.home / "worktrees", bench.home / "srt.json"
    rules.write_text(json.dumps(RULES))
    srt = (tools / "node/bin/node", tools / "rival/node_modules/.bin/srt", "--settings", rules)

    def lane(number: int) -> None:
        tree = trees / str(number)
        # With --no-checkout, adding is too brief for the lanes to trip over each other's half-made worktrees.
        bench.run("flock", bench.home / "lock", "git", "worktree", "add", "-q", "--detach", "--no-checkout", tree)
        bench.run("git", "reset", "-q", "--hard", cwd=tree)
        bench.run(*srt, "-c", EDIT, cwd=tree)
        assert b" M src/0/0/0.txt" in bench.run("git", "status", "--porcelain", cwd=tree)

    with ThreadPoolExecutor(lanes) as pool:
        taken = seconds(lambda: list(pool.map(lane, range(lanes))))
    return taken, move_out(bench, trees, bench.project / ".git/worktrees")


def ours(bench: Bench, lanes: int, provider: str = "bubblewrap") -> float:
    """One file of the project is edited first."""
    with (bench.project / "src/0/0/1.txt").open("a") as file:
        file.write("one more line\n")

    def run() -> None:
        printed = bench.run(
            FANLANE, "run", "Edit.", "--command", EDIT, "-n", str(lanes), "--provider", provider, "--json"
        )
        assert [lane["added"] for lane in json.loads(printed)["lanes"]] == [1] * lanes

    return seconds(run)


def first_ever(bench: Bench, lanes: int) -> tuple[float, int]:
    """Its seconds and its disk."""
    return ours(bench, lanes), move_out(bench, bench.state)


def usual(bench: Bench, lanes: int) -> float:
    return median(ours(bench, lanes) for _ in range(5))


def worst(bench: Bench, lanes: int, provider: str) -> float:
    """The slowest of three runs, after one that fills the caches and probes the provider."""
    ours(bench, lanes, provider)
    bench.run("sync")
    return max(ours(bench, lanes, provider) for _ in range(3))


def rows(folder: Path) -> Iterator[Row]:
    small = Bench(folder / "small", 1_000)
    ours(small, 1)
    one, theirs = usual(small, 1), median(rival(small, 1)[0] for _ in range(5))
    yield Row(
        "1 lane, 1,000 files",
        f"{one:.2f} s against {theirs:.2f} s: {one / theirs:.2f}x its time",
        "1.5x",
        one <= 1.5 * theirs,
    )

    large = Bench(folder / "large", 50_000)
    rounds = [(*rival(large, 8), *first_ever(large, 8)) for _ in range(3)]
    theirs, their_disk, first, disk = map(median_low, zip(*rounds, strict=True))

    def versus(measure: str, taken: float, target: int) -> Row:
        result = f"{taken:.2f} s against {theirs:.1f} s: {theirs / taken:.1f}x faster"
        return Row(measure, result, f"{target}x", theirs / taken >= target)

    yield versus("8 lanes, 50,000 files, first run ever", first, 2)
    yield Row("its disk", f"{byte_size(disk)} against {byte_size(their_disk)}", "a sixth", 6 * disk <= their_disk)
    yield versus("the same after one edit, bubblewrap, worst of three", worst(large, 8, "bubblewrap"), 15)
    yield versus("the same on Podman, worst of three", worst(large, 8, "podman"), 6)

    further = [(usual(bench, 24) - usual(bench, 8)) / 16 for bench in (small, large)]
    result = f"{further[0] * 1000:.0f} ms on 1,000 files, {further[1] * 1000:.0f} ms on 50,000"
    yield Row("each further lane", result, "no growth (within 1.5x)", further[1] <= 1.5 * further[0])
    newest = max((large.state / "runs").iterdir(), key=lambda run: int(run.name))
    each = disk_used([newest]) // 8
    yield Row("its disk", byte_size(each), "1 MB", each < 1 << 20)
