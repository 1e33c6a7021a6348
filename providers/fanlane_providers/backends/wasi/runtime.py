"""The process that compiles and runs one module. It reads its job from a pipe, and ends when that pipe closes."""

import json
import os
import re
import resource
import sys
import threading
from pathlib import Path
from typing import BinaryIO

import wasmtime

from fanlane_providers.common.authority import size

_CANNOT_RUN, _MISSING, _TRAPPED = 126, 127, 134
_MOST_TABLES, _MOST_ELEMENTS = 8, 1 << 20


def main(descriptor: int) -> None:
    lifeline = open(descriptor, "rb")  # noqa: SIM115
    job = json.loads(lifeline.readline())
    threading.Thread(target=_end_with, args=[lifeline], daemon=True).start()
    os.umask(0o022)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    status, problem = _run(**job)
    if problem:
        print(f"\nerror: {problem}", file=sys.stderr, flush=True)
    os._exit(status)


def _end_with(lifeline: BinaryIO) -> None:
    lifeline.read()
    os._exit(137)


def _run(
    module: str, argv: list[str], env: dict[str, str], folders: list[tuple[str, str, bool]], memory: int | None
) -> tuple[int, str]:
    engine, wasi = wasmtime.Engine(), wasmtime.WasiConfig()
    store, linker = wasmtime.Store(engine), wasmtime.Linker(engine)
    # The limit holds for each memory, so there is only one.
    store.set_limits(memory or -1, _MOST_ELEMENTS, instances=1, tables=_MOST_TABLES, memories=1)
    linker.define_wasi()
    wasi.argv, wasi.env = list(map(_text, argv)), [(name, _text(value)) for name, value in env.items()]
    wasi.inherit_stdin()
    wasi.inherit_stdout()
    wasi.inherit_stderr()
    exports = None
    try:
        for source, target, writable in folders:
            os.chdir(source)  # The library takes only paths that are UTF-8.
            wasi.preopen_dir(".", _text(target), writable)
        store.set_wasi(wasi)
        # This compiles binary or text. A precompiled module is native code, and is never loaded.
        compiled = wasmtime.Module(engine, Path(module).read_bytes().removeprefix(b"\xef\xbb\xbf"))
        exports = linker.instantiate(store, compiled).exports(store)
        if not isinstance(start := exports.get("_start"), wasmtime.Func):
            return _CANNOT_RUN, f"{argv[0]} exports no _start, so it is a library. Build it as a WASI command"
        start(store)
    except wasmtime.ExitTrap as ended:
        return ended.code, ""
    except OSError as error:
        return _MISSING, f"cannot read {error.filename}: {error.strerror}"
    except (wasmtime.Trap, wasmtime.WasmtimeError) as error:
        cause = str(error).rpartition("\nCaused by:")[2].strip().partition("\n")[0].removeprefix("0: ")
        if exports is None:
            # The error quotes the line, and the path may have become a link to any file of the user's.
            place = re.search(r"--> <anon>:(\d+):(\d+)", str(error))
            where = f" at line {place[1]}, column {place[2]}" if place else ""
            return _CANNOT_RUN, f"{argv[0]} cannot be started: {cause}{where}"
        print(error, file=sys.stderr)  # The backtrace.
        own = exports.get("memory")
        if memory and isinstance(own, wasmtime.Memory) and own.data_len(store) > memory // 2:
            cause += f", with {size(own.data_len(store))} of its memory limit of {size(memory)}"
        return _TRAPPED, cause
    return 0, ""


def _text(value: str) -> str:
    """WASI has only UTF-8."""
    return os.fsencode(value).decode(errors="replace")
