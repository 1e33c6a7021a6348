"""Tells by its path what kind of thing an ignored file or folder is."""

import os
import re
from pathlib import Path

from fanlane.ecosystems.table import BUILD_FOLDERS, ECOSYSTEMS, JAVASCRIPT, JVM, NATIVE, PACKAGE_FOLDERS

SOURCES = frozenset(
    {ending for each in ECOSYSTEMS for ending in each.sources}
    | {".pyi", ".pxd", ".pxi", ".inc", ".inl", ".hxx", ".rb", ".php", ".cs", ".dart", ".swift", ".ex", ".erl", ".hs"}
)
GENERATOR_INPUTS = frozenset(
    ".in .cmake .proto .thrift .fbs .capnp .graphql .pyx .y .l .yy .ll .g4 .peg .pegjs .peggy .ne .rl .re .i .ui .qrc "  # noqa: SIM905
    ".ts .tsx .mts .cts .coffee .res .templ .lalrpop".split()
)
"""The endings of files from which a tool makes source of the same name."""
OUTPUT_ASSETS = frozenset({".map", ".json", ".css", ".html", ".svg", ".graphql", ".proto", ".prisma", ".typed"})
"""What generated code loads from its own folder. Anywhere else, such a file may be data."""

_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_BUILD_MARKS = ("CMakeCache.txt", "meson-info", "build.ninja")
_AGENT_FOLDERS = r"\.(?:claude|codex|agents|gemini|qwen|cursor|windsurf|roo|kiro|opencode|github)"
_INSTRUCTION_FOLDERS = r"(?:rules|commands|agents|skills|prompts|instructions|steering)"


def _ending(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(rf"(?:\A|/)(?:{pattern})\Z", re.VERBOSE | flags)


INSTRUCTIONS = _ending(
    rf"""(?:CLAUDE|AGENTS?|GEMINI|QWEN|CRUSH|CONVENTIONS|copilot-instructions)(?:\.(?:local|override))?\.md
    | \.(?:cursorrules|windsurfrules|clinerules|goosehints|rules)
    | (?:{_AGENT_FOLDERS}/{_INSTRUCTION_FOLDERS}|\.clinerules)/.*\.mdc?"""
)
INSTRUCTION_FOLDER = _ending(rf"{_AGENT_FOLDERS} | (?:{_AGENT_FOLDERS}/{_INSTRUCTION_FOLDERS}|\.clinerules)(?:/.*)?")
COMPILED = _ending(r"[^/]+\.(?:so(?:\.\d+)*|pyd|node|dylib|dll|wasm)")
TRANSLATION = _ending(r"[^/]+\.(?:mo|qm)")
TRANSLATION_FOLDER = _ending(r"(?:_?locales?|translations|i18n|LC_MESSAGES)(?:/[^/]+)?")
LOCK_FILE = _ending(r"[^/]+\.lock|[^/]+-lock\.(?:json|yaml)|go\.sum")
METADATA = _ending(r"[^/]+\.(?:egg|dist)-info/(?:PKG-INFO|METADATA|RECORD|WHEEL|(?:not-)?zip-safe|[^/]+\.txt)")
METADATA_FOLDER = _ending(r"[^/]+\.(?:egg|dist)-info")
GENERATED_NAME = _ending(
    r"""[^/]*(?:_pb2(?:_grpc)?|_pb|_grpc|\.pb(?:\.\w+)?|\.g|\.freezed|\.d|\.tab|\.yy|_rc)\.\w+
    | (?:[^/]*[._-])?(?:(?:auto)?gen|(?:auto)?generated|version|revision|build_?info)(?:[._-][^/]*)?\.\w+
    | config\.h | (?:parse|lex|yacc)tab\.py | (?:moc|ui|qrc)_[^/]+""",
    re.IGNORECASE,
)
GENERATED_FOLDER = _ending(
    r"""(?:[^/]*[._-])?(?:generated|autogen|codegen)(?:_+|[_-](?:src|sources?|code|clients?))?
    | [._]?gen(?:-(?:py|js|go|cpp|java))? | src-gen | protos? | pb2? | \.(?:svelte-kit|nuxt|astro)""",
    re.IGNORECASE,
)
HANDWRITTEN_NAME = _ending(
    r"""(?:[^/]*[._-])?
    (?:conf|config|configuration|settings|local|env|environment|secrets?|credentials?|creds|keys?|private|passwords?)
    (?:[._-][^/]*)?""",
    re.IGNORECASE,
)
"""What people copy from an example and fill in. The project's code imports such a file, but no tool made it."""


def ending_of(path: str) -> str:
    return os.path.splitext(path)[1]


def is_dependency(folder: Path) -> bool:
    """Whether an ignored folder holds installed packages or a compiler's work. Lanes see those live."""
    return _is_known(folder) and os.access(folder, os.R_OK | os.X_OK)


def _is_known(folder: Path) -> bool:
    if folder.name in PACKAGE_FOLDERS or any(os.path.lexists(folder / mark) for mark in _ENVIRONMENT_MARKS):
        return True
    if folder.name not in JAVASCRIPT.build_folders:
        return folder.name in BUILD_FOLDERS
    # A name such as `build` or `out` says little. CMake's presets build up to two folders further down.
    if folder.name in JVM.build_folders and any(os.path.lexists(folder.with_name(name)) for name in JVM.manifests):
        return True
    return folder.name in NATIVE.build_folders and any(
        next(folder.glob(f"{'*/' * depth}{mark}"), None) for depth in range(3) for mark in _BUILD_MARKS
    )
