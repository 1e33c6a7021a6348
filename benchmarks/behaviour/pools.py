"""Makes a project of each pool, and has fanlane's judge gather the evidence. Nothing here sees a label."""

import ast
import asyncio
import hashlib
import json
import os
import tempfile
import warnings
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase
from typing import BinaryIO

from fanlane.compare.execution import Execute, Execution, Job, Work
from fanlane.compare.judge import Judge
from fanlane.compare.ranking import Contender
from fanlane.model.check import Evidence
from fanlane.model.files import Change, Entry, Mode
from fanlane.review.cut import cut
from fanlane_providers import registry
from fanlane_providers.api import Limits, ProviderError, SandboxSpec

CHECK = "python3 -m unittest -b"
_CLASS = "import unittest\nfrom solution import *\n\n\nclass Tests(unittest.TestCase):\n"


class Contents:
    """`Blobs` in memory."""

    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}

    def put(self, content: bytes) -> str:
        oid = hashlib.sha1(content).hexdigest()
        self._contents[oid] = content
        return oid

    def put_file(self, file: BinaryIO, size: int) -> str:
        return self.put(file.read(size))

    def read(self, oid: str) -> bytes:
        return self._contents[oid]

    def chunks(self, oid: str) -> Iterator[bytes]:
        yield self.read(oid)


@dataclass(frozen=True)
class Pool:
    base: Mapping[str, str]
    lanes: Sequence[Contender]
    blobs: Contents
    key: str
    """Changes with any of its files."""


def pool(prompt: str, lanes: Sequence[tuple[str, Sequence[str]]]) -> Pool:
    """The base has a stub, and one test: that its module loads. A lane is a body, and a test for each assert."""
    base = {
        "solution.py": f"{prompt}    raise NotImplementedError\n",
        "test_base.py": f"{_CLASS}    def test_loads(self):\n        pass\n",
    }
    blobs, contenders = Contents(), []

    def entry(text: str | None) -> Entry | None:
        return None if text is None else Entry(Mode.FILE, blobs.put(text.encode()), len(text.encode()))

    for name, (body, asserts) in zip(ascii_uppercase, lanes, strict=False):
        tests = [f"    def test_{number}(self):\n        {each}\n" for number, each in enumerate(_parsed(asserts))]
        files = {"solution.py": prompt + body} | ({"test_new.py": _CLASS + "\n".join(tests)} if tests else {})
        changes = [Change(path, entry(base.get(path)), entry(text)) for path, text in files.items()]
        size = cut(changes, blobs)
        contenders.append(Contender(name, "done", changes, size.added, size.removed))
    return Pool(base, contenders, blobs, blobs.put(json.dumps([prompt, lanes]).encode()))


def _parsed(asserts: Sequence[str]) -> list[str]:
    """Each on one line. One that is not Python would keep the others from loading, so it becomes a test that fails."""
    found = []
    for each in asserts:
        try:
            with warnings.catch_warnings(action="ignore"):
                found.append("; ".join(map(ast.unparse, ast.parse(each).body)) or "pass")
        except (SyntaxError, ValueError):
            found.append("raise SyntaxError")
    return found


class Runner:
    """The program of guest.py, in a sandbox."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process, self._turn = process, asyncio.Lock()

    async def evidence(self, found: Pool) -> Evidence:
        base = {path: text.encode() for path, text in found.base.items()}
        judge = Judge(CHECK, self._executing(found), found.blobs, base.get)
        return await judge.evidence({lane.id: Work(tuple(lane.changes)) for lane in found.lanes})

    def _executing(self, found: Pool) -> Execute:
        async def execute(job: Job) -> Execution:
            changed = {each.path: found.blobs.read(each.new.oid).decode() for each in job.changes if each.new}
            request = {"files": {**found.base, **changed}, "command": job.command, "env": dict(job.env)}
            code, output, reports = json.loads(await self._ask(json.dumps(request)))
            return Execution(code, output.encode(), [each.encode() for each in reports], "timed out" * (code is None))

        return execute

    async def _ask(self, request: str) -> bytes:
        process, line = self._process, b""
        assert process.stdin and process.stdout and process.stderr
        async with self._turn:
            process.stdin.write(f"{request}\n".encode())
            while not line.endswith(b"\n"):
                if not (more := await process.stdout.read(1 << 16)):
                    said = (await process.stderr.read()).decode(errors="replace")
                    raise ProviderError(f"the sandbox's test runner has ended. It needs /usr/bin/python3.\n{said}")
                line += more
        return line


@asynccontextmanager
async def sandboxed(*, in_shell: bool) -> AsyncIterator[Runner]:
    """The sandbox has no network, and none of the user's files."""
    with tempfile.TemporaryDirectory() as folder:
        providers, scratch = Path(folder, "providers"), Path(folder, "scratch")
        providers.mkdir()
        scratch.mkdir()
        provider, _ = await registry.choose(providers)
        name, limits = f"fanlane-benchmark-{os.getpid()}", Limits(memory=2 << 30, processes=64)
        env = {"PATH": "/usr/bin:/bin", "PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1", "LANG": "C.UTF-8"}
        sandbox = await provider.create(SandboxSpec(name, name, scratch, (), Path("/tmp"), env, limits=limits))
        try:
            program = Path(__file__).with_name("guest.py").read_text()
            yield Runner(await sandbox.exec(["/usr/bin/python3", "-c", program, *["shell"] * in_shell]))
        finally:
            await sandbox.hand_back()
