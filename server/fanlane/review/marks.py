"""Which words differ between the lines that a hunk removes and those that it adds.

From `return s` to `return tidy(s)`, the words `tidy(` and `)` are new. From `return s` to `import os`, nothing is
marked: the lines have too little in common for marks to help.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from fanlane.review.lines import diff

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
# All that is not ASCII counts as a letter, so that no accent or emoji is taken apart.
_LETTER = "0-9A-Za-z_\x80-\u303f\u3100-\u33ff\ua000-\U0010ffff"
_TOKEN = re.compile(rf"(\d+(?:\.\d+)+|[{_LETTER}]+|[{_IDEOGRAPHS}])|[-+*/%=<>!&|^~]+|[^ \t\n]")
_MOST_CHARACTERS = 30_000
_MOST_STEPS = 30_000
"""For difflib, whose matches read best, but whose cost is cubic. Git's diff does what is left."""
_HEAVIEST_WORD = 5
_MOST_LINES, _MOST_EDITS, _LONGEST_LINE = 3, 3, 200


class WordChange(NamedTuple):
    """Characters `start` to `end` of the old text give way to `new_start` to `new_end` of the new one."""

    start: int
    end: int
    new_start: int
    new_end: int


class Span(NamedTuple):
    line: int
    start: int
    end: int


class _Token(NamedTuple):
    text: str
    start: int
    line: int
    is_word: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def weight(self) -> int:
        return min(len(self.text), _HEAVIEST_WORD)


type _Pairs = list[tuple[int, int]]
"""The tokens that stay, each by its index in the old text and in the new."""


def word_changes(old: str, new: str) -> list[WordChange]:
    """In order. Together they turn `old` into `new`. There are none if the two are unrelated, or huge."""
    if not (old and new) or len(old) + len(new) > _MOST_CHARACTERS:
        return []
    before, after = _tokens(old), _tokens(new)
    kept = _without_islands(_on_related_lines(_matches(before, after), before, after), before, after)
    if not kept:
        return []
    changes, start, new_start = [], 0, 0
    ends = [(before[one].start, after[other].start, len(before[one].text)) for one, other in kept]
    for end, new_end, size in (*ends, (len(old), len(new), 0)):
        if old[start:end] != new[new_start:new_end]:
            changes.append(_trimmed(old, new, start, end, new_start, new_end))
        start, new_start = end + size, new_end + size
    return changes


def marks(old: str, new: str, changes: Sequence[WordChange]) -> tuple[list[Span], list[Span]]:
    """Those of the old lines, and those of the new. Indentation is marked only if no word changes."""
    removed, added = list[Span](), list[Span]()
    texts = [old[each.start : each.end] + new[each.new_start : each.new_end] for each in changes]
    changes_words = any(map(str.strip, texts))
    for (start, end, new_start, new_end), both in zip(changes, texts, strict=True):
        is_indentation = not old[old.rfind("\n", 0, start) + 1 : start].strip()
        with_blanks = "\n" not in both and not (is_indentation and changes_words)
        removed += _spans(old, start, end, with_blanks=with_blanks)
        added += _spans(new, new_start, new_end, with_blanks=with_blanks)
    return _without_blocks(removed, old), _without_blocks(added, new)


def line_edits(old: str, new: str) -> list[tuple[Span, str]]:
    """The change as edits inside the old lines, if it can be read that way with nothing missed."""
    before, after = old.removesuffix("\n").split("\n"), new.removesuffix("\n").split("\n")
    if not len(before) == len(after) <= _MOST_LINES or old.endswith("\n") != new.endswith("\n"):
        return []
    edits = []
    for row, (one, other) in enumerate(zip(before, after, strict=True)):
        if one == other:
            continue
        if max(len(one), len(other)) > _LONGEST_LINE or _margins(one) != _margins(other):
            return []
        changes = word_changes(one, other)
        texts = [(one[each.start : each.end], other[each.new_start : each.new_end]) for each in changes]
        if not 0 < len(changes) <= _MOST_EDITS or any(_hides_blanks(*pair) for pair in texts):
            return []
        edits += [(Span(row, each.start, each.end), text) for each, (_, text) in zip(changes, texts, strict=True)]
    return edits if 2 * sum(len(text) for _, text in edits) < sum(len(line.strip()) for line in after) else []


def _margins(line: str) -> tuple[str, str]:
    return line[: len(line) - len(line.lstrip())], line[len(line.rstrip()) :]


def _hides_blanks(gone: str, come: str) -> bool:
    return not (gone + come).strip() or "\t" in gone + come or "  " in come


def _tokens(text: str) -> list[_Token]:
    tokens, start = [], 0
    for row, line in enumerate(text.split("\n")):
        tokens += [_Token(each[0], start + each.start(), row, bool(each[1])) for each in _TOKEN.finditer(line)]
        start += len(line) + 1
    return tokens


def _matches(before: Sequence[_Token], after: Sequence[_Token]) -> _Pairs:
    """Takes the longest run that the two share, and then does the same on either side of it."""
    old, new = [each.text for each in before], [each.text for each in after]
    matcher, counts = SequenceMatcher(None, old, new, autojunk=False), Counter(new)
    pairs: _Pairs = []
    steps, waiting = _MOST_STEPS, [(0, len(old), 0, len(new))]
    while waiting:
        start, end, new_start, new_end = waiting.pop()
        if start == end or new_start == new_end:
            continue
        cost = sum(counts[text] + 1 for text in old[start:end])
        if cost > steps:
            pairs += [(start + one, new_start + other) for one, other in _kept(old[start:end], new[new_start:new_end])]
            continue
        steps -= cost
        one, other, size = matcher.find_longest_match(start, end, new_start, new_end)
        if size:
            pairs += [(one + at, other + at) for at in range(size)]
            waiting += [(start, one, new_start, other), (one + size, end, other + size, new_end)]
    return sorted(pairs)


def _kept(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    done = shift = 0
    for edit in diff([f"{text}\n".encode() for text in old], [f"{text}\n".encode() for text in new]):
        yield from ((at, at + shift) for at in range(done, edit.start))
        done, shift = edit.end, shift + edit.growth
    yield from ((at, at + shift) for at in range(done, len(old)))


def _on_related_lines(pairs: _Pairs, before: Sequence[_Token], after: Sequence[_Token]) -> _Pairs:
    """Any two lines share a bracket or a `self`. That counts only where much else of them stays too."""
    old_shares, new_shares = _shares(before, [one for one, _ in pairs]), _shares(after, [other for _, other in pairs])
    shared = Counter[tuple[int, int]]()
    for one, other in pairs:
        shared[before[one].line, after[other].line] += before[one].weight

    enough = 0.35 if len(before) == len(after) else 0.5  # Word for word, as in a rename, the shape says much.

    def are_related(line: int, new_line: int) -> bool:
        less, more = sorted((old_shares[line], new_shares[new_line]))
        return (less >= 0.35 and more >= enough) or (more == 1 and shared[line, new_line] > _HEAVIEST_WORD + 1)

    kept = [(one, other) for one, other in pairs if are_related(before[one].line, after[other].line)]
    return kept if any(before[one].is_word for one, _ in kept) else []


def _shares(tokens: Sequence[_Token], kept: Sequence[int]) -> dict[int, float]:
    """How much of each line stays."""
    whole, staying = Counter[int](), Counter[int]()
    for token in tokens:
        whole[token.line] += token.weight
    for index in kept:
        staying[tokens[index].line] += tokens[index].weight
    return {line: weight / whole[line] for line, weight in staying.items()}


def _without_islands(pairs: _Pairs, before: Sequence[_Token], after: Sequence[_Token]) -> _Pairs:
    """A lone bracket or word in the middle of a rewritten passage stays by chance, and would only split its mark."""
    runs: list[_Pairs] = [[(-1, -1)]]
    for one, other in pairs:
        if len(runs) == 1 or runs[-1][-1] != (one - 1, other - 1):
            runs.append([])
        runs[-1].append((one, other))
    runs.append([(len(before), len(after))])
    gaps = [max(right[0][0] - left[-1][0], right[0][1] - left[-1][1]) - 1 for left, right in pairwise(runs)]

    def is_island(run: _Pairs, smaller_gap: int) -> bool:
        if len(run) > 2 or len(run) + sum(before[one].is_word for one, _ in run) >= smaller_gap:
            return False
        (first, new_first), (last, new_last) = run[0], run[-1]
        return _is_inside_a_line(before, first, last) and _is_inside_a_line(after, new_first, new_last)

    flanked = zip(runs[1:-1], pairwise(gaps), strict=True)
    return [pair for run, around in flanked if not is_island(run, min(around)) for pair in run]


def _is_inside_a_line(tokens: Sequence[_Token], first: int, last: int) -> bool:
    return first > 0 and last + 1 < len(tokens) and tokens[first - 1].line == tokens[last + 1].line


def _trimmed(old: str, new: str, start: int, end: int, new_start: int, new_end: int) -> WordChange:
    """Without the blanks that both sides have at either end."""
    while start < end and new_start < new_end and old[start] == new[new_start] and old[start] in " \t\n":
        start, new_start = start + 1, new_start + 1
    while start < end and new_start < new_end and old[end - 1] == new[new_end - 1] and old[end - 1] in " \t\n":
        end, new_end = end - 1, new_end - 1
    return WordChange(start, end, new_start, new_end)


def _spans(text: str, start: int, end: int, *, with_blanks: bool) -> Iterator[Span]:
    row, column = text.count("\n", 0, start), start - text.rfind("\n", 0, start) - 1
    for piece in text[start:end].split("\n"):
        if marked := piece.strip(" \t") or piece * with_blanks:
            first = column + piece.index(marked)
            yield Span(row, first, first + len(marked))
        row, column = row + 1, 0


def _without_blocks(spans: list[Span], text: str) -> list[Span]:
    """A wholly new line stands out among lines that stay. Where most are new, marking each one only tires the eye."""
    sizes = [len(line.strip(" \t")) for line in text.split("\n")]
    partial = [each for each in spans if each.end - each.start != sizes[each.line]]
    return spans if 2 * (len(spans) - len(partial)) <= sum(map(bool, sizes)) else partial
