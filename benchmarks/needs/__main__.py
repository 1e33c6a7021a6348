"""Measures how often one hunk with its needs leaves no name undefined, and how much of the change comes along.

OLD and NEW are the source folders of two releases: for Python the package, for Go the module, for Rust its `src`.
The judge's program must be on PATH. An error that either release has too is not counted.
"""

import argparse
import random
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from statistics import fmean, median

from benchmarks.needs.judges import JUDGES, Error, Judge
from benchmarks.needs.replay import Replay, read_tree


def sizes(replay: Replay) -> str:
    """Of every hunk, as no judge is needed for that."""
    counts = sorted(len(replay.with_needs(hunk.id)) for hunk in replay.hunks)
    figures = {"median": median(counts), "mean": fmean(counts), "90th percentile": counts[len(counts) * 9 // 10]}
    return ", ".join(f"{name} {count:.3g} ({count / len(counts):.1%})" for name, count in figures.items())


def judge_all(replay: Replay, judge: Judge, sample: int | None, explains: bool) -> None:
    known = judge.errors(replay.lay_out(())) | judge.errors(replay.lay_out([hunk.id for hunk in replay.hunks]))

    @cache
    def errors(hunks: frozenset[str]) -> set[Error]:
        return judge.errors(replay.lay_out(hunks)) - known

    chosen = random.Random(0).sample(replay.hunks, len(replay.hunks))[:sample]
    results = {"alone": [errors(frozenset({hunk.id})) for hunk in chosen]}
    results["with its needs"] = [errors(replay.with_needs(hunk.id)) for hunk in chosen]
    for name, found in results.items():
        defined = sum(not any(map(judge.is_undefined, each)) for each in found)
        print(
            f"{name}: no name undefined in {defined} of {len(found)} ({defined / len(found):.1%}),"
            f" no new error at all in {sum(not each for each in found)}"
        )
    for hunk, found_errors in zip(chosen, results["with its needs"], strict=True):
        for error in sorted(found_errors, key=lambda each: not judge.is_undefined(each))[: 2 * explains]:
            mark = "undefined" if judge.is_undefined(error) else "other"
            print(f"  {hunk.path}:{getattr(hunk, 'start', 0) + 1} {mark}: {error.file}: {error.message[:200]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("judge", choices=JUDGES)
    parser.add_argument("old", type=Path, metavar="OLD")
    parser.add_argument("new", type=Path, metavar="NEW")
    parser.add_argument("--sample", type=int, metavar="N", help="judge only this many hunks, always the same ones")
    parser.add_argument("--explain", action="store_true", help="print the errors that remain")
    options = parser.parse_args()
    judge, under = JUDGES[options.judge], options.new.resolve().name if options.judge == "python" else ""
    old, new = (read_tree(folder, judge.suffixes, under) for folder in (options.old, options.new))
    if not old or not new or old == new:
        sys.exit(f"OLD and NEW must be folders whose {' or '.join(judge.suffixes)} files differ.")
    with tempfile.TemporaryDirectory() as scratch:
        replay = Replay(old, new, Path(scratch))
        if (manifest := options.new / "go.mod").exists():
            shutil.copy(manifest, replay.lay_out(()))
        print(f"{len(replay.hunks)} hunks, linked in {replay.seconds:.2f} s")
        print(f"hunks taken for one: {sizes(replay)}")
        try:
            if options.sample != 0:
                judge_all(replay, judge, options.sample, options.explain)
        except OSError as error:
            sys.exit(f"The judge cannot run: {error}")


if __name__ == "__main__":
    main()
