"""Cuts a file of tests into its statements, by indentation, in any language."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from fanlane.compare.lines import is_code

type Kind = Literal["test", "import", "frame", "other"]

ASSERTION = re.compile(r"\bassert|\bexpect\(|\braises\(|\bt\.(?:Error|Fatal|Fail)|\brequire\.[A-Z]")
_TEST = re.compile(
    r"^[ \t]*+(?:(?:async )?def (test\w*)|func (?:\([\w *]{1,80}\) )?((?:Test|Example|Fuzz)\w*)"
    r"|(?:it|test)(?:\.\w+)?\(\s{0,80}['\"`]([^'\"`\n]{1,200})"
    r"|#\[(?:\w+::)?test\]\s{1,80}(?:#\[.{1,200}\]\s{1,80}){0,3}(?:async )?fn (\w+)"
    r"|@(?:Parameterized)?Test\b.{0,200}?\s{1,80}(?:@.{1,200}\s{1,80}){0,3}(?:public )?(?:void|fun) (\w+))",
    re.MULTILINE,
)
_DEFINED = re.compile(
    r"\b(?:def|class|func(?: \([^)\n]{1,80}\))?|fn|function\*?|type|struct|enum|trait|interface|mod) +(\w+)"
    r"|^(?:export |pub(?:\(\w+\))? )?(?:const|static|let|var) +(\w+)|^(\w+) *(?::[^=\n]{1,200})?=(?!=)",
    re.MULTILINE,
)
_IMPORT = re.compile(r"(?:import|from|use|package)\b(?! *[=.])|(?:const|let|var) [^=]*= *require\(")
_GROUP = re.compile(r"(?:(?:public|final|abstract|pub) )*(?:class|mod) \w|(?:describe|context|suite)[.(].*\{$")
_CLOSER = re.compile(r"[)\]}{]|end\b")
_ANNOTATION = re.compile(r"@|#\[")
_QUOTES = ('"""', "'''", "`")
_LONGEST_STRING = 500


@dataclass(frozen=True, slots=True)
class Block:
    """A statement with its decorators and its body.

    A `frame` opens or closes a group of tests, such as a class. What is in the group has blocks of its own.
    """

    kind: Kind
    lines: range
    text: str
    """Without the block's own indentation."""

    @property
    def tests(self) -> list[str]:
        return tests_in(self.text)

    @property
    def name(self) -> str:
        """What it defines, if anything."""
        head = next((line for line in self.text.splitlines() if not re.match(r"[\s@#)]", line)), "")
        return next(iter(defined_in(head)), "")


def tests_in(text: str) -> list[str]:
    return ["".join(groups) for groups in _TEST.findall(text)]


def defined_in(text: str) -> list[str]:
    """The functions and types, and the variables of the top level."""
    return ["".join(groups) for groups in _DEFINED.findall(text)]


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def any_of(names: Iterable[str]) -> re.Pattern[str]:
    """Finds one of these as a whole word."""
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(names))) or '(?!)'})(?!\w)")


def blocks(lines: Sequence[str]) -> list[Block]:
    found, start, number = [], None, 0
    while number < len(lines):
        head = lines[number].strip()
        if not is_code(head):
            number += 1
            continue
        first, indent = number, _indent(lines[number])
        start = first if start is None else start
        is_frame = bool(_GROUP.match(head) or _CLOSER.match(head))
        number = number + 1 if is_frame else _end(lines, number)
        if _ANNOTATION.match(head) and not tests_in("\n".join(lines[first:number])):
            continue
        text = "\n".join(line[min(indent, _indent(line)) :].rstrip() for line in lines[start:number])
        kind: Kind = "frame" if is_frame else "test" if tests_in(text) else "import" if _IMPORT.match(head) else "other"
        found.append(Block(kind, range(start, number), text))
        start = None
    return found


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _end(lines: Sequence[str], first: int) -> int:
    indent = _indent(lines[first])
    number = end = _past_string(lines, first)
    while number < len(lines):
        line = lines[number].strip()
        if not is_code(line):
            number += 1
        elif _indent(lines[number]) > indent or (_indent(lines[number]) == indent and _CLOSER.match(line)):
            number = end = _past_string(lines, number)
        else:
            break
    return end


def _past_string(lines: Sequence[str], number: int) -> int:
    """The next line, or the one after the string that this line opens: a string's lines have any indentation."""
    for quote in _QUOTES:
        if lines[number].count(quote) % 2:
            later = range(number + 1, min(number + _LONGEST_STRING, len(lines)))
            return next((each for each in later if quote in lines[each]), number) + 1
    return number + 1
