"""Measures how often `fanlane rank` puts a correct patch first.

usage: python benchmarks/ranker.py DATA.jsonl

Each line of the data is one task: {"task": NAME, "candidates": [{"patch": TEXT, "resolved": BOOL}, ...]}.
"""

import argparse
import json
import random
import re
import sys
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from statistics import fmean, quantiles

from fanlane.compare.agreement import rank_patches
from fanlane.model.errors import FanlaneError
from fanlane.patches.read import read_patch

RESAMPLES = 10_000
OURS, OVERLAP, RANDOM = "fanlane rank", "plain line overlap", "random"


def line_overlap(texts: Sequence[str]) -> list[int]:
    """The baseline: the patches with the highest mean Jaccard overlap of changed lines, whitespace removed."""
    signed = [re.findall(r"^(?!\+\+\+|---)[+-].*", text, re.MULTILINE) for text in texts]
    changed = [{"".join(line.split()) for line in lines if line[1:].strip()} for lines in signed]
    totals = [
        sum(Fraction(len(one & other), len(one | other) or 1) for other in changed if other is not one)
        for one in changed
    ]
    return [index for index, total in enumerate(totals) if total == max(totals)]


def score(name: str, texts: Sequence[str], resolved: Sequence[bool]) -> dict[str, float]:
    """The ranker sees the patches and nothing else. A baseline's ties are averaged."""
    patches = [read_patch(text.encode(), f"{name}, patch {number}") for number, text in enumerate(texts, 1)]
    return {
        OURS: resolved[rank_patches(patches)[0]],
        OVERLAP: fmean(resolved[index] for index in line_overlap(texts)),
        RANDOM: fmean(resolved),
        "ceiling": any(resolved),
    }


def summary(values: Sequence[float]) -> str:
    """The mean, and its 95% interval from resampling the tasks."""
    generator = random.Random(0)
    cuts = quantiles((fmean(generator.choices(values, k=len(values))) for _ in range(RESAMPLES)), n=40)
    return f"{fmean(values):6.1%}  ({cuts[0]:.1%} to {cuts[-1]:.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    path = parser.parse_args().data
    try:
        tasks = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
        scores = [
            score(task["task"], *([each[key] for each in task["candidates"]] for key in ("patch", "resolved")))
            for task in tasks
        ]
    except (OSError, FanlaneError) as error:
        sys.exit(str(error))
    except (ValueError, LookupError, TypeError) as error:
        sys.exit(f"{path} is not in the form that --help gives: {error!r}")
    if not scores:
        sys.exit(f"{path} holds no tasks.")
    print(f"{len(tasks)} tasks, {sum(len(task['candidates']) for task in tasks)} patches, all read")
    print(f"{'first pick':34}resolved (95% interval)")
    for pick in scores[0]:
        print(f"{pick:32}{summary([each[pick] for each in scores])}")
    for baseline in (OVERLAP, RANDOM):
        print(f"{'gain over ' + baseline:32}{summary([each[OURS] - each[baseline] for each in scores])}")


if __name__ == "__main__":
    main()
