"""The judges: each language's own tools, which share no code with fanlane's parser."""

import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Error(NamedTuple):
    file: str
    message: str


@dataclass(frozen=True)
class Judge:
    suffixes: tuple[str, ...]
    commands: Callable[[Sequence[str]], list[list[str]]]
    """Given the source files. They run in the tree's folder, and may leave files in its parent."""
    line: str
    """Matches one error, with groups for its file and its message."""
    undefined: str
    """Matches the messages that say that a name is undefined. Syntax errors count too, as they hide those."""

    def errors(self, tree: Path) -> set[Error]:
        files = sorted(str(path.relative_to(tree)) for path in tree.rglob("*") if path.suffix in self.suffixes)
        found = set()
        for command in self.commands(files):
            done = subprocess.run(command, cwd=tree, capture_output=True, text=True, check=False)
            output = done.stdout + done.stderr
            errors = {Error(Path(file or "").name, text) for file, text in re.findall(self.line, output, re.MULTILINE)}
            if done.returncode and not errors:
                raise ChildProcessError(f"{command[0]} failed without naming an error:\n{output[-2000:]}")
            found |= {Error(file, re.sub(r"\bline \d+|:\d+:\d+", "", text)) for file, text in errors}
        return found

    def is_undefined(self, error: Error) -> bool:
        return re.search(self.undefined, error.message) is not None


def _python(files: Sequence[str]) -> list[list[str]]:
    ruff = "ruff check --isolated --no-cache --target-version py312 --select F821,F822,F823 --output-format concise ."
    mypy = "mypy --config-file= --cache-dir ../mypy --check-untyped-defs --no-site-packages --no-pretty ."
    return [[sys.executable, "-P", "-m", *each.split()] for each in (ruff, mypy)]


def _tsc(files: Sequence[str]) -> list[list[str]]:
    options = "--noEmit --allowJs --checkJs --skipLibCheck --strict false --jsx preserve --pretty false"
    return [["tsc", *options.split(), "--target", "es2022", "--lib", "es2022", "--module", "preserve", *files]]


def _rustc(files: Sequence[str]) -> list[list[str]]:
    options = '--edition 2021 --crate-type lib --emit metadata -o ../lib.rmeta --cap-lints allow --cfg feature="std"'
    return [
        ["rustc", *options.split(), "--error-format", "short", min(files, key=lambda it: not it.endswith("lib.rs"))]
    ]


def _javac(files: Sequence[str]) -> list[list[str]]:
    options = (
        "-J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -XDrawDiagnostics -Xmaxerrs 999 -proc:none -nowarn -d ../out"
    )
    return [["javac", "-encoding", "UTF-8", *options.split(), *files]]


def _gcc(compiler: str, suffix: str) -> Callable[[Sequence[str]], list[list[str]]]:
    strict = ["-Werror=implicit-function-declaration", "-Werror=implicit-int"] if suffix == ".c" else []
    return lambda files: [[compiler, "-fsyntax-only", "-I.", *strict, *(it for it in files if it.endswith(suffix))]]


_GCC_LINE = r"^(\S+?):\d+:(?:\d+:)? (?:fatal )?error: (.*)"
_GCC_UNDEFINED = (
    r"undeclared|not (been )?declared|implicit declaration|unknown type name|no member named|not a member of"
    r"|does not name a type|No such file|undefined type|incomplete type|no declaration matches|does not have any field"
    r"|^expected|unterminated|without #if|without a previous|missing terminating|stray"
)

JUDGES = {
    "python": Judge(
        (".py",),
        _python,
        r"^(\S+?):\d+:(?:\d+:)? (?:error: |(?=F8|invalid-syntax))(.*)",
        r"^F82|syntax|\[(name-defined|attr-defined|import-not-found|used-before-def)\]|Unexpected keyword",
    ),
    "javascript": Judge(
        (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx"),
        _tsc,
        r"^(\S+?)\(\d+,\d+\): error (TS\d+.*)",
        r"^TS(1\d\d\d|17008|18004|2304|2305|2307|2339|2459|2503|2551|2552|2613|2614|2662|2663|2694|2724):",
    ),
    "go": Judge(
        (".go",),
        lambda files: [["go", "list", "-test", "-export", "-gcflags=-e", "./..."]],
        r"(\S+?\.go):\d+:\d+: (.*)",
        r"undefined|unknown field|syntax error|expected|missing .,. |not terminated"
        r"|cannot find|no required module|no non-test",
    ),
    "rust": Judge(
        (".rs",),
        _rustc,
        r"^(\S+?):\d+:\d+: error(.*)",
        r"^\[E0(026|405|407|408|411|412|422|423|424|425|432|433|437|531|532|560|576|583|599|609)\]|^: ",
    ),
    "java": Judge(
        (".java",),
        _javac,
        r"^(\S+?):\d+:\d+: compiler\.err\.(.*)",
        r"^(cant\.resolve|doesnt\.exist|method\.does\.not\.override|expected|illegal|premature|unclosed|not\.stmt)"
        r"|without\.(try|if|catch)",
    ),
    "c": Judge((".c", ".h"), _gcc("gcc", ".c"), _GCC_LINE, _GCC_UNDEFINED),
    "cpp": Judge((".cpp", ".h", ".hpp"), _gcc("g++", ".cpp"), _GCC_LINE, _GCC_UNDEFINED),
}
