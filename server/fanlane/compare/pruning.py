"""Takes out of an author's test files what needs the author's own code, so that the rest loads on another lane."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from fanlane.compare.blocks import Block, blocks, defined_in, words_in
from fanlane.compare.inline import regions, without_modules
from fanlane.compare.lines import text_of
from fanlane.compare.parts import Parts, Variant, rewritten
from fanlane.compare.roles import role
from fanlane.model.files import Blobs, Change

_MOST_READ = 300
_LIST = re.compile(r"(from \S+ import )\(?(.*?)\)?()$|([^{]*\{)([^{}]*)(\}.*)$")
_KEYWORDS = {
    "import",
    "from",
    "use",
    "as",
    "const",
    "let",
    "var",
    "require",
    "type",
    "static",
    "self",
    "super",
    "crate",
}
_GO_IMPORT = re.compile(r'(\s*(?:import +)?)(\w+ +)?("(?:[^"]*/)??(?:go-)?(\w+)(?:[./]v\d+)?").*')
_QUOTED = re.compile(r"""['"`](?:[\w.]*\.)?(\w+)['"`]""")
_NO_SUCH_NAME = re.compile(
    r"(?:Attribute|Name|Import|ModuleNotFound)Error|unexpected keyword|is not (?:a function|a constructor|defined)"
)


@dataclass(frozen=True, slots=True)
class Lack:
    """The words that are in the code of the tests' author, and not in the code that the tests are to run on."""

    words: frozenset[str]
    names: frozenset[str]
    """Those of the words that the author defines."""

    def explains(self, message: str) -> bool:
        """Whether a test failed only for want of a name."""
        message = message[:1000]
        names = {*_QUOTED.findall(message), *re.findall(r"(\w+)\)? is not ", message)}
        return bool(_NO_SUCH_NAME.search(message)) and not self.words.isdisjoint(names)


def lack(author: Parts, target: Parts | None, blobs: Blobs) -> Lack:
    words, names, had = set(), set(), set()
    for change in author.code[:_MOST_READ]:
        text, path = text_of(change.new, blobs), PurePosixPath(change.path)
        modules = [] if change.old else [path.parent.name if path.stem in ("__init__", "index", "mod") else path.stem]
        # A test module's words would make every new test look like something that the target lacks.
        code = without_modules(change.path, text)
        words |= {*words_in(code), *modules}
        names |= {*defined_in(code), *modules}
        had |= words_in(text_of(change.old, blobs))
    for change in target.code[:_MOST_READ] if target else ():
        had |= words_in(f"{change.path} {without_modules(change.path, text_of(change.new, blobs))}")
    return Lack(frozenset(words - had), frozenset(names - had))


def pruned(tree: Variant, author: Parts, lacking: Lack, output: str, blobs: Blobs) -> tuple[Variant, set[str]]:
    """The tree without the tests that keep their files from loading, and their names. `output` has the errors."""
    paths = {change.path for change in author.tests + author.config if role(change.path) != "support"}
    paths |= {change.path for change in author.tests if change.path.endswith(".py")} | author.inline.keys()
    missing = {*lacking.names, *lacking.words.intersection(_QUOTED.findall(output))}
    changes, dropped = set(tree.changes), set()
    for change in sorted(tree.changes, key=lambda change: change.path):
        text = text_of(change.new, blobs) if change.path in paths else ""
        if text and "\ufffd" not in text:
            left, names = _pruned(
                change, text, set(missing), _blamed(change.path, output), change.path in author.inline
            )
            if left != text:
                changes ^= {change, rewritten(change, left, blobs)}
                dropped |= names
    return replace(tree, changes=frozenset(changes)), dropped


def _blamed(path: str, output: str) -> set[int]:
    """The lines of the file that errors point at, from 0."""
    place = re.compile(rf"(?<![\w.-]){re.escape(path.rpartition('/')[2])}(?::\[?|\(|\", line )([0-9]{{1,9}})")
    found, is_error = set(), True
    for line in output.splitlines():
        if heading := re.match(r"(error|warning|note|help)\b", line):
            is_error = heading[1] == "error"
        if is_error and not re.search(r"warning:|\[WARNING\]", line):
            found |= {int(number) - 1 for number in place.findall(line)}
    return found


def _pruned(change: Change, text: str, missing: set[str], blamed: set[int], is_inline: bool) -> tuple[str, set[str]]:
    """Every line keeps its number."""
    path, lines = change.path, text.split("\n")
    left = [block for block in blocks(lines) if block.kind != "frame"]
    if is_inline:
        modules = [region for region in regions(path, text).values() if region.is_module]
        spans = [range(text.count("\n", 0, each.start), text.count("\n", 0, each.end)) for each in modules]
        left = [block for block in left if any(block.lines.start in span for span in spans)]

    def put(block: Block, statement: str) -> None:
        first = lines[block.lines.start]
        statement = statement or "pass" * path.endswith(".py")
        indented = first[: len(first) - len(first.lstrip())] + statement
        lines[block.lines.start : block.lines.stop] = [indented, *[""] * (len(block.lines) - 1)]

    imports = [block for block in left if block.kind == "import"]
    for block in imports if not path.endswith(".go") else ():
        if not missing.isdisjoint(words_in(block.text)):
            put(block, _import_without(block.text, missing))
    dropped: set[str] = set()
    left = [block for block in left if block.kind != "import"]
    while needy := [block for block in left if _needs(block, missing, blamed)]:
        for block in needy:
            put(block, "")
            left.remove(block)
            dropped.update(block.tests)
            missing.update(filter(None, [block.name] if block.kind == "other" else []))
    if path.endswith(".go"):
        _keep_go_imports(lines, (number for block in imports for number in block.lines), text, missing)
    return "\n".join(lines), dropped


def _needs(block: Block, missing: set[str], blamed: set[int]) -> bool:
    code = re.sub(r"""\"[^"\n]*"|'[^'\n]*'""", "", block.text)
    return not missing.isdisjoint(words_in(code)) or not blamed.isdisjoint(block.lines)


def _import_without(statement: str, missing: set[str]) -> str:
    """What is left of an import. The names that it no longer binds are added to `missing`."""
    statement = " ".join(re.sub(r"(?:#|\s//).*|\\$", "", statement, flags=re.MULTILINE).split())
    if not (match := _LIST.match(statement)):
        bound = re.findall(r"\w+", re.split(r" from |=", statement)[0])
        missing.update(set(bound[-1:]) - _KEYWORDS)
        return ""
    start, items, end = (group for group in match.groups() if group is not None)
    kept, has_source = [], missing.isdisjoint(words_in(start + end))
    for item in filter(None, map(str.strip, items.split(","))):
        if has_source and missing.isdisjoint(words_in(item)):
            kept.append(item)
        else:
            missing.update(set(re.findall(r"\w+", item)[-1:]) - _KEYWORDS)
    return f"{start}{', '.join(kept)}{end}" if kept else ""


def _keep_go_imports(lines: list[str], numbers: Iterable[int], before: str, missing: set[str]) -> None:
    """Go refuses an import that nothing uses any more."""
    after = "\n".join(lines)
    for number in numbers:
        if match := _GO_IMPORT.fullmatch(lines[number]):
            use = re.compile(rf'(?<![\w"/.]){(match[2] or match[4]).strip()}\.')
            if use.search(before) and not use.search(after):
                lines[number] = "" if match[4] in missing else f"{match[1]}_ {match[3]}"
