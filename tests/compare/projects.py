"""Small projects held in memory, and a judge that runs real commands on them in a temporary folder."""

import asyncio
import os
import shlex
import sys
import tempfile
from pathlib import Path

from fanlane.compare.execution import REPORTS, Execution, Work
from fanlane.compare.judge import Judge
from fanlane.compare.ranking import Contender, rank
from fanlane.model.files import Change, Entry, Mode
from fanlane.review.cut import cut
from tests.support.reviewing import MemoryBlobs

PYTHON = shlex.quote(sys.executable)
PYTEST = f"{PYTHON} -m pytest -q"
TERSE = f"PYTHONPATH= {PYTHON} -m unittest"
"""It names only the tests that fail."""


class Project:
    """`base` maps paths to text. An edit does too, and `None` there deletes the file."""

    def __init__(self, base, env=None):
        self.base, self.env, self.blobs, self.executed = base, env or {}, MemoryBlobs(), []
        self.pick, self.doubt = None, ""

    def read(self, path):
        return self.base[path].encode() if path in self.base else None

    def changes(self, edit):
        return [Change(path, self._entry(self.base.get(path)), self._entry(text)) for path, text in edit.items()]

    def work(self, edit, packages=None):
        return Work(tuple(self.changes(edit)), packages)

    def _entry(self, text):
        return None if text is None else Entry(Mode.FILE, self.blobs.put(text.encode()), len(text.encode()))

    def judge(self, command=PYTEST, **options):
        return Judge(command, self.execute, self.blobs, self.read, **options)

    def ranking(self, lanes, evidence=None, states=None):
        """Each lane's reason, best first. `pick` is then the lane that was picked, or `doubt` says why none was."""
        contenders = []
        for lane, changes in lanes.items():
            size = cut(changes, self.blobs)
            contenders.append(Contender(lane, (states or {}).get(lane, "done"), changes, size.added, size.removed))
        ranked = rank(contenders, evidence, self.blobs)
        self.pick = next((each.id for each in ranked if each.is_pick), None)
        self.doubt = ranked[0].doubt
        return {each.id: each.reason for each in ranked}

    @property
    def whole_runs(self):
        return sum(job.is_whole for job in self.executed)

    async def compare(self, edits, command=PYTEST, **options):
        works = {lane: edit if isinstance(edit, Work) else self.work(edit) for lane, edit in edits.items()}
        evidence = await self.judge(command, **options).evidence(works)
        return evidence, self.ranking({lane: work.changes for lane, work in works.items()}, evidence)

    async def execute(self, job):
        self.executed.append(job)
        files = {path: self.read(path) for path in self.base}
        files |= {change.path: change.new and self.blobs.read(change.new.oid) for change in job.changes}
        with tempfile.TemporaryDirectory() as folder:
            root, reports = Path(folder, "project"), Path(folder, "reports")
            root.mkdir()
            reports.mkdir()
            for path, content in files.items():
                if content is not None:
                    (root / path).parent.mkdir(parents=True, exist_ok=True)
                    (root / path).write_bytes(content)
            given = {name: value.replace(REPORTS, str(reports)) for name, value in job.env}
            process = await asyncio.create_subprocess_shell(
                job.command,
                cwd=root,
                env={"PATH": os.environ["PATH"], "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **self.env, **given},
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
            )
            output, _ = await process.communicate()
            return Execution(process.returncode, output, [path.read_bytes() for path in reports.glob("*.xml")])
