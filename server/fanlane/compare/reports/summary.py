"""The "2 failed, 3 passed" of a runner's last lines."""

import re
from collections import Counter
from collections.abc import Iterable

from fanlane.compare.reports.report import Counts

_WORDS = (
    ("passed", "xpassed", "passing", "pass"),
    ("failed", "error", "errors", "failing", "fail", "cancelled"),
    ("skipped", "xfailed", "ignored", "todo", "pending"),
)


def tally(summaries: Iterable[str]) -> Counts:
    """The sum of all the summaries. An error is a failure, and an expected failure is a skip."""
    said: Counter[str] = Counter()
    for summary in summaries:
        for number, word in re.findall(r"\b([0-9]{1,9}) ([a-z]+)\b", summary):
            said[word] += int(number)
    return Counts(*(sum(said[word] for word in words) for words in _WORDS))
