"""The "2 failed, 3 passed" of a runner's last lines."""

import re
from collections.abc import Iterable


def tally(summaries: Iterable[str]) -> tuple[int, int]:
    """(passed, failed) over all the summaries. An error is a failure."""
    passed = failed = 0
    for summary in summaries:
        for number, word in re.findall(r"\b([0-9]{1,9}) (passed|xpassed|failed|errors?)\b", summary):
            if word.endswith("passed"):
                passed += int(number)
            else:
                failed += int(number)
    return passed, failed
