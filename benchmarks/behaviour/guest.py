"""Runs inside the sandbox. For each line of input it lays out a project, runs its tests, and prints the result.

A fork of this process runs them in a few milliseconds, where a new sandbox and a new Python would take far
longer. With the argument `shell`, it runs the job's own command.
"""

import gc
import importlib
import json
import os
import shutil
import signal
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any, NoReturn
from xml.etree import ElementTree

SECONDS = 10


def passes(report: Path) -> bool:
    """Runs the test methods of the folder, and writes JUnit XML."""
    suite = ElementTree.Element("testsuite")
    sys.path.insert(0, os.getcwd())
    for file in sorted(Path().glob("test_*.py")):
        try:
            tests = importlib.import_module(file.stem).Tests
        except BaseException:
            case = ElementTree.SubElement(suite, "testcase", name=file.stem, file=file.name)
            ElementTree.SubElement(case, "error", message="collection failure")
            continue
        for name in unittest.defaultTestLoader.getTestCaseNames(tests):
            case = ElementTree.SubElement(suite, "testcase", classname=file.stem, name=name, file=file.name)
            try:
                getattr(tests(name), name)()
            except BaseException as error:
                ElementTree.SubElement(case, "failure", message=ascii(error)[:200])
    report.write_text(ElementTree.tostring(suite, "unicode"))
    return suite.find("testcase/*") is None


def run(job: dict[str, Any], output: Path) -> NoReturn:
    descriptor = os.open(output, os.O_WRONLY | os.O_CREAT)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    signal.alarm(SECONDS)
    try:
        if sys.argv[1:] == ["shell"]:
            os.execve("/bin/sh", ["sh", "-c", job["command"]], {**os.environ, **job["env"]})
        os._exit(not passes(output.with_name("tests.xml")))
    finally:
        os._exit(1)


def main() -> None:
    gc.freeze()  # Or each fork would copy the pages that the collector touches.
    for line in sys.stdin:
        job = json.loads(line)
        reports = Path(job["env"]["FANLANE_REPORTS"])
        reports.mkdir()
        with tempfile.TemporaryDirectory() as folder:
            for path, text in job["files"].items():
                Path(folder, path).write_text(text, encoding="utf-8")
            if not (child := os.fork()):
                os.chdir(folder)
                run(job, reports / "output")
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output = (reports / "output").read_text(errors="replace")[-100_000:]
        written = [path.read_text(errors="replace") for path in reports.glob("*.xml")]
        shutil.rmtree(reports)
        print(json.dumps([None if code == -signal.SIGALRM else code, output, written]), flush=True)


if __name__ == "__main__":
    main()
