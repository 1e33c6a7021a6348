"""Tests inside source files: Rust's test modules, and the doctests of Rust and Python."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

ENDINGS = (".rs", ".py")

_MODULE = re.compile(
    r"^#\[cfg\((?:all\()?test\b.*\]\s+(?:#\[.*\]\s+){0,8}(?:pub(?:\(\w+\))? )?mod (\w+) *\{", re.MULTILINE
)
_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|\bb?r(#*)".*?(?:"\1|\Z)|"(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])'|[{}]""", re.DOTALL
)
_DOC = re.compile(r"^(?:[ \t]*///.*\n)++|^(?:[ \t]*//!.*\n)++", re.MULTILINE)
_ITEM = re.compile(r"\b(?:(?:const )?(?:unsafe )?fn|struct|enum|trait|type|const|static|mod|macro_rules!) +(\w+)")
_FENCED = re.compile(r"```.*?```", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Region:
    """A test module, or the documentation of one item."""

    name: str
    """The module's or the item's. Empty for the documentation of the file itself."""
    is_module: bool
    start: int
    end: int
    tested: str
    """The part of its text that is run."""


def regions(path: str, text: str) -> dict[tuple[str, bool, int], Region]:
    """By keys that stay the same from one version of the file to the next."""
    seen: Counter[tuple[str, bool]] = Counter()
    found = {}
    for region in _rust(text) if path.endswith(".rs") else _python(text) if path.endswith(".py") else ():
        seen[key := (region.name, region.is_module)] += 1
        found[*key, seen[key]] = region
    return found


def differing(path: str, old: str, new: str) -> list[tuple[Region | None, Region | None]]:
    """The regions whose tests differ, each before and after."""
    if path.endswith(".py") and ">>>" not in old + new:
        return []
    before, after = regions(path, old), regions(path, new)
    pairs = [(before.get(key), after.get(key)) for key in before | after]
    return [(one, other) for one, other in pairs if (one.tested if one else "") != (other.tested if other else "")]


def grafted(path: str, code: str, tests: str) -> str:
    """The text `code` with the tests of the text `tests`. A doctest of an item that `code` lacks stays behind."""
    pairs = [(old, new) for old, new in differing(path, code, tests) if new and new.tested]
    for old, new in sorted(pairs, key=lambda pair: -pair[0].start if pair[0] else 0):
        if old:
            code = code[: old.start] + tests[new.start : new.end] + code[old.end :]
    return code + "".join(f"\n{tests[new.start : new.end]}\n" for old, new in pairs if not old and new.is_module)


def without_modules(path: str, text: str) -> str:
    for region in reversed(list(_modules(text)) if path.endswith(".rs") else []):
        text = text[: region.start] + text[region.end :]
    return text


def _modules(text: str) -> Iterator[Region]:
    end = 0
    while module := _MODULE.search(text, end):
        depth = 1
        for token in _TOKEN.finditer(text, module.end()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if not depth:
                break
        if depth:
            return
        end = token.end()
        yield Region(module[1], True, module.start(), end, text[module.start() : end])


def _rust(text: str) -> Iterator[Region]:
    yield from (modules := list(_modules(text)))
    for doc in _DOC.finditer(text):
        if any(module.start <= doc.start() < module.end for module in modules):
            continue
        tested = "".join(_FENCED.findall(doc[0]))
        if doc[0].lstrip().startswith("//!"):
            yield Region("", False, *doc.span(), tested)
        elif item := _ITEM.search(text[doc.end() : doc.end() + 1000].partition("///")[0]):
            yield Region(item[1], False, *doc.span(), tested)


def _python(text: str) -> Iterator[Region]:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    lines = text.encode().splitlines(keepends=True)
    starts = [0, *accumulate(len(line.decode()) for line in lines)]

    def offset(line: int, column: int) -> int:
        return starts[line - 1] + len(lines[line - 1][:column].decode(errors="ignore"))

    for node in ast.walk(module):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) and (
            doc := ast.get_docstring(node)
        ):
            first = node.body[0]
            span = offset(first.lineno, first.col_offset), offset(first.end_lineno or 1, first.end_col_offset or 0)
            yield Region(getattr(node, "name", ""), False, *span, doc[doc.index(">>>") :] if ">>>" in doc else "")
