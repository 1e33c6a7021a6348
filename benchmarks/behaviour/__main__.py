"""Measures how often the ranking of lanes puts a correct one first, by running their code in a sandbox.

usage: python -m benchmarks.behaviour DATA.jsonl

Each line of the data is one pool of up to 26 lanes, whose bodies complete the Python function that the prompt starts:
{"task": NAME, "prompt": TEXT, "lanes": [{"body": TEXT, "asserts": [TEXT, ...], "correct": BOOL}, ...]}
"""

import argparse
import asyncio
import json
import math
import random
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, quantiles

from pydantic import TypeAdapter

from benchmarks.behaviour import until_pass
from benchmarks.behaviour.pools import Pool, pool, sandboxed
from fanlane.compare.ranking import rank
from fanlane.model.check import Evidence, Ruling
from fanlane_providers.api import ProviderError

RESAMPLES = 10_000
OURS, CODET, RANDOM = "fanlane", "CodeT's rule", "at random"
_LINE = TypeAdapter(tuple[str, Evidence])

type Labels = Mapping[str, bool]


@dataclass(frozen=True)
class Sample:
    task: str
    pool: Pool
    correct: Labels


def read(path: Path) -> list[Sample]:
    samples = []
    for each in (json.loads(line) for line in path.read_bytes().splitlines() if line.strip()):
        made = pool(each["prompt"], [(lane["body"], lane["asserts"]) for lane in each["lanes"]])
        labels = {lane.id: bool(given["correct"]) for lane, given in zip(made.lanes, each["lanes"], strict=True)}
        if not labels:
            raise ValueError("a pool has no lanes")
        samples.append(Sample(each["task"], made, labels))
    return samples


async def gather(pools: Sequence[Pool], cache: Path | None, *, in_shell: bool) -> dict[str, Evidence]:
    found = dict(map(_LINE.validate_json, cache.read_bytes().splitlines())) if cache and cache.exists() else {}
    if missing := {each.key: each for each in pools if each.key not in found}:
        async with sandboxed(in_shell=in_shell) as runner:
            for key, each in missing.items():
                found[key] = await runner.evidence(each)
                if cache:
                    with cache.open("ab") as file:
                        file.write(_LINE.dump_json((key, found[key])) + b"\n")
    return found


def score(sample: Sample, evidence: Evidence) -> dict[str, float | None]:
    """The labels only answer the questions and mark the result. `None` leaves the pool out of a figure."""
    made, correct, rulings = sample.pool, sample.correct, list[Ruling]()
    passed = {
        lane: {
            (cell.author, test)
            for cell in evidence.grid
            if cell.target == lane
            for test in evidence.lanes[cell.author].new_tests
            if test not in (*cell.failing, *cell.unloaded)
        }
        for lane in correct
    }
    first = rank(made.lanes, evidence, made.blobs)[0]
    found: dict[str, float | None] = {
        OURS: fmean(correct[lane] for lane in _tied_for_first(made, evidence)),
        "ties to the earlier lane": correct[first.id],
    }
    latest = first
    for name in ("after one question", "after two questions"):
        if asked := latest.question:
            verdicts = [(asked.author, asked.test) in passed[lane] for lane in correct if correct[lane]]
            is_right = 2 * sum(verdicts) > len(verdicts)
            rulings.append(Ruling(asked.author, asked.test, "yes" if is_right else "no"))
            latest = rank(made.lanes, evidence, made.blobs, rulings)[0]
        found[name] = correct[latest.id]
    alike = {lane: list(passed.values()).count(tests) for lane, tests in passed.items()}
    return found | {
        CODET: _best({lane: len(tests) ** 2 * alike[lane] for lane, tests in passed.items()}, correct),
        "passes the most tests": _best({lane: len(tests) for lane, tests in passed.items()}, correct),
        RANDOM: fmean(correct.values()),
        "pools with a question": first.question is not None,
        "pools with a pick": first.is_pick,
        "correct, where it is a pick": correct[first.id] if first.is_pick else None,
        **until_pass.figures(made, evidence, correct),
    }


def _tied_for_first(made: Pool, evidence: Evidence) -> Iterator[str]:
    """Lanes that nothing tells apart keep their order, so such a lane comes first if it is given first."""
    for lane in made.lanes:
        if rank([lane, *(each for each in made.lanes if each is not lane)], evidence, made.blobs)[0].id == lane.id:
            yield lane.id


def _best(scores: Mapping[str, int], correct: Labels) -> float:
    """Ties are averaged."""
    return fmean(correct[lane] for lane, each in scores.items() if each == max(scores.values()))


def summary(tasks: Sequence[str], values: Sequence[float | None]) -> str:
    """The mean over pools, and its 95% interval. Pools of one task are not independent, so tasks are resampled."""
    by_task = defaultdict(list)
    for task, value in zip(tasks, values, strict=True):
        if value is not None:
            by_task[task].append(value)
    if not by_task:
        return "  none"
    totals, generator = [(math.fsum(each), len(each)) for each in by_task.values()], random.Random(0)

    def mean(chosen: Sequence[tuple[float, int]]) -> float:
        total, count = map(math.fsum, zip(*chosen, strict=True))
        return total / count

    cuts = quantiles((mean(generator.choices(totals, k=len(totals))) for _ in range(RESAMPLES)), n=40)
    return f"{mean(totals):6.1%}  ({cuts[0]:.1%} to {cuts[-1]:.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps each pool's evidence, to resume or to try another rule")
    parser.add_argument("--unittest", action="store_true", help="start unittest for each test run, which is far slower")
    options = parser.parse_args()
    try:
        samples = read(options.data)
    except OSError as error:
        sys.exit(str(error))
    except (ValueError, LookupError, TypeError) as error:
        sys.exit(f"{options.data} is not in the form that --help gives: {error!r}")
    if not samples:
        sys.exit(f"{options.data} holds no pools.")
    try:
        evidence = asyncio.run(gather([each.pool for each in samples], options.cache, in_shell=options.unittest))
    except (OSError, ProviderError) as error:
        sys.exit(str(error))
    tasks, scores = [each.task for each in samples], [score(each, evidence[each.pool.key]) for each in samples]
    print(f"{len(samples)} pools of {len(set(tasks))} tasks")
    print(f"{'first lane':33}correct (95% interval)")
    for name in scores[0]:
        print(f"{name:32}{summary(tasks, [each[name] for each in scores])}")
    for name in (CODET, RANDOM):
        print(f"{'gain over ' + name:32}{summary(tasks, [(each[OURS] or 0) - (each[name] or 0) for each in scores])}")


if __name__ == "__main__":
    main()
