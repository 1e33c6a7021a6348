"""The same job at one size and at ten times that: its time, and the most memory that fanlane's processes held."""

import contextlib
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median

import psutil

from benchmarks.speed.bench import FANLANE, Bench, Row
from benchmarks.speed.fanout import EDIT
from fanlane.store.paths import Paths
from fanlane.store.store import Store

type Job = Sequence[Sequence[str]]
"""Arguments of one fanlane command after another."""


def fan_out(command: str, lanes: int = 1) -> list[str]:
    return ["run", "Edit.", "--command", command, "-n", str(lanes), "--provider", "bubblewrap"]


def store_of(bench: Bench) -> Store:
    return Store(Paths(bench.state, bench.home / ".cache/fanlane"))


def files(home: Path, count: int) -> tuple[Bench, Job]:
    return Bench(home, count), [fan_out(EDIT, 8)]


def lanes(home: Path, count: int) -> tuple[Bench, Job]:
    return Bench(home, 100), [fan_out("echo $FANLANE_LANE >> src/0/0/0.txt", count), ["compare", "last"]]


def hunks(home: Path, count: int) -> tuple[Bench, Job]:
    edit = fan_out("sed -i 5~10s/line/LINE/ src/0/0/0.txt")
    return Bench(home, 1, lines=10 * count), [edit, ["hunks", "last"], ["accept", "last", "A"], ["undo"]]


def transcript(home: Path, lines: int) -> tuple[Bench, Job]:
    return Bench(home, 1), [fan_out(f"seq -f 'line %g of what the lane has to say' {lines}"), ["log", "last", "A"]]


def stored_runs(home: Path, count: int) -> tuple[Bench, Job]:
    """They are copies of one real run's records."""
    bench = Bench(home, 100)
    bench.run(FANLANE, *fan_out(EDIT, 4))
    store = store_of(bench)
    first = store.runs.get("1")
    assert first
    with store.database.transaction():
        for _ in range(count - 1):
            run = store.runs.create(first.facts)
            for lane in first.lanes:
                store.runs.add_lane(run, lane)
    return bench, [fan_out(EDIT), ["status"]]


def peak(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) >> 10


def cost(bench: Bench, job: Job) -> tuple[float, int]:
    """Seconds, and megabytes of the largest command together with its runner."""
    store, started, most = store_of(bench), time.perf_counter(), 0
    for arguments in job:
        peaks = {}
        with psutil.Popen(
            [FANLANE, *arguments], cwd=bench.project, env=bench.env, stdout=subprocess.DEVNULL
        ) as command:
            while command.poll() is None:
                for pid in filter(None, (command.pid, *(lease.pid for lease in store.runs.leases()))):
                    with contextlib.suppress(OSError, IndexError):  # It has just ended.
                        peaks[pid] = peak(pid)
                time.sleep(0.01)
        assert command.returncode == 0
        most = max(most, sum(peaks.values()))
    return time.perf_counter() - started, most


def grown(folder: Path, make: Callable[[Path, int], tuple[Bench, Job]], size: int, unit: str) -> Row:
    costs = []
    for count in (size, 10 * size):
        bench, job = make(folder / f"{make.__name__}-{count}", count)
        cost(bench, job)
        costs.append(tuple(map(median, zip(*(cost(bench, job) for _ in range(3)), strict=True))))
    (quick, lean), (slow, heavy) = costs
    result = f"{quick:.1f} s to {slow:.1f} s; {lean} MB to {heavy} MB"
    return Row(f"{size:,} to {10 * size:,} {unit}", result, "10x at most", slow <= 10 * quick and heavy <= 10 * lean)


def rows(folder: Path) -> Iterator[Row]:
    yield grown(folder, files, 3_000, "files")
    yield grown(folder, lanes, 20, "lanes")
    yield grown(folder, hunks, 1_000, "hunks in a file")
    yield grown(folder, transcript, 10_000, "lines of transcript")
    yield grown(folder, stored_runs, 200, "stored runs")
