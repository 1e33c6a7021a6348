"""Resolves a request for a provider that runs only WASI modules. Each command is a module's path and its arguments."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fanlane.model.errors import FanlaneError, UsageError, again
from fanlane.model.lane import LaneSpec
from fanlane.model.module import WasiModule
from fanlane.model.network import NetworkPolicy
from fanlane.model.text import one_line, shown_path
from fanlane.service.configuration import Configuration
from fanlane.service.context import Context
from fanlane.service.start.providers import SandboxChoice, sandbox_choices
from fanlane.service.start.request import Request

_ELSEWHERE = again("Run it in an ordinary sandbox", providers=None)
_QUOTED = re.compile(r"""\\.|'[^']*'|"((?:\\.|[^"\\])*)\"""", re.DOTALL)
_FOR_A_SHELL = re.compile(r"[|&;<>()$`*?\n]|(?<=\s)[#~]")
_CORE, _COMPONENT = b"\0asm\x01\0\0\0", b"\0asm"


def for_modules(
    context: Context, configured: Configuration, request: Request, matrix: Sequence[SandboxChoice]
) -> tuple[Request, SandboxChoice | None, list[str]]:
    """Refuses what no module can have. Returns the request as it can be met, where its shell commands run, and why."""
    name = next(each.provider for each in matrix if each.modules_only)
    if len(matrix) > 1:
        raise UsageError(f"{name} runs only WASI modules, and the other providers run none. Give it a run of its own.")
    if request.agents or request.mix or not request.commands:
        raise UsageError(
            f"{name} runs only WASI modules. An agent needs processes, a shell and a network, and it has none.",
            again("Run a module", **{"mix" if request.mix else "agents": None}, commands=...),
            _ELSEWHERE,
        )
    lacks = {
        "use a browser": request.browser,
        "reach a network": request.allow_hosts or request.allow_ports or request.credentials,
        "use an MCP server": request.mcp,
        "write a plan": request.plan,
        "keep a sandbox": request.keep_sandbox,
        "write directly to your files": request.direct,
    }
    for what in filter(lacks.get, lacks):
        raise UsageError(f"A WASI module cannot {what}. Leave that out, or choose another provider than {name}.")
    try:
        shell = _default_sandbox(context, configured)
    except FanlaneError as error:
        why = f"{name} has no shell, and the default sandbox cannot stand in: {one_line(str(error), 400)}"
        if request.setup or configured.config.setup or request.preview:
            raise UsageError(f"The setup and previews are shell commands. {why}") from None
        return request.model_copy(update={"check": "", "preview": ""}), None, [f"Lanes get no verdict. {why}"]
    return request, shell, [f"{name} has no shell, so any setup, check, preview or shell runs on {shell.provider}."]


def _default_sandbox(context: Context, configured: Configuration) -> SandboxChoice:
    choice = sandbox_choices(context, configured, Request(task=""), modules=True)[0]
    if choice.modules_only:
        choice = sandbox_choices(context, configured, Request(task="", providers=["auto"]))[0]
    if choice.is_foreign or choice.is_remote:
        raise FanlaneError(f"{choice.provider} is on another machine.")
    return choice


def with_module(context: Context, lane: LaneSpec, shell: SandboxChoice | None) -> LaneSpec:
    assert lane.installed
    file, arguments = _parsed(context, lane.installed.argv[-1].strip(), lane.provider)
    module = WasiModule(file, arguments, shell.provider if shell else None, shell.image if shell else None)
    return replace(lane, module=module, policy=NetworkPolicy())


def _parsed(context: Context, command: str, provider: str) -> tuple[Path, tuple[str, ...]]:
    def refusal(why: str) -> UsageError:
        return UsageError(f"{provider} runs only WASI modules, and has no shell. {why}", _ELSEWHERE)

    command = _QUOTED.sub(lambda found: "" if found[0] == "\\\n" else found[0], command.replace("\r\n", "\n"))
    # Within double quotes, a shell would still expand these two.
    bare = _QUOTED.sub(lambda found: "_" + re.sub(r"\\.|[^$`]", "", found[1] or ""), command)
    if special := _FOR_A_SHELL.search(bare):
        raise refusal(f"The command's {special[0]!r} needs one. If it is part of an argument, put that in '...'.")
    try:
        first, *arguments = shlex.split(_QUOTED.sub(_for_shlex, command))
    except ValueError:
        raise refusal("The command has a quote or a backslash with no end. Close it.") from None
    path = Path(context.environ["HOME"], first[2:]) if command.startswith("~/") else context.cwd / first
    if problem := _why_no_module(path):
        raise refusal(f"{shown_path(first)} {problem}")
    # A link stays one, as a build may point it elsewhere. But `..` after a link is not the folder that holds it.
    return path.parent.resolve() / path.name if ".." in path.parts else path, tuple(arguments)


def _for_shlex(quoted: re.Match[str]) -> str:
    """Within double quotes, shlex keeps the backslash of these three, and a shell does not."""
    escapes = {"\\$": "$", "\\`": "`", "\\\n": ""}
    return re.sub(r"(?s)\\.", lambda found: escapes.get(found[0], found[0]), quoted[0]) if quoted[1] else quoted[0]


def _why_no_module(path: Path) -> str:
    start = None
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(4096)
    if start is None:
        return "is not a file that can be read. Give the path of a .wasm or .wat file, then its arguments."
    if start.startswith(_CORE) or start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b"(", b";;")):
        return ""
    if start.startswith(_COMPONENT):
        return "is a component, for WASI 0.2. Build it for preview 1, such as Rust's wasm32-wasip1."
    if path.suffix == ".cwasm":
        return "is precompiled, so it is native code that nothing would confine. Give the .wasm that it was made from."
    return "is not WebAssembly. Give the path of a .wasm or .wat file, then its arguments."
