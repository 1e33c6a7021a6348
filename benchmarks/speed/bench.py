"""A throw-away user with a generated project, and the rows of the result."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

FANLANE = str(Path(sys.executable).with_name("fanlane"))


@dataclass(frozen=True)
class Row:
    measure: str
    result: str
    target: str
    is_met: bool


class Bench:
    def __init__(self, home: Path, files: int, lines: int = 100) -> None:
        self.home, self.project, self.state = home, home / "project", home / ".local/state/fanlane"
        self.env = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "HOME": str(home)}
        self.env |= {name: os.environ[name] for name in ("TMPDIR", "XDG_RUNTIME_DIR")}
        for number in range(files):
            path = self.project / f"src/{number // 1000}/{number // 20 % 50}/{number}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"line {line} of file {number}, with some words\n" for line in range(lines)))
        commit = "git -c gc.auto=0 -c user.name=u -c user.email=u@example.test commit -qm start"
        # The pause lets git trust its index, as it does in any project that is more than a second old.
        self.run("sh", "-ec", f"git init -q; git add -A; {commit}; git gc -q; sleep 2; git status -s; sync")

    def run(self, *command: str | Path, cwd: Path | None = None) -> bytes:
        return subprocess.run(command, cwd=cwd or self.project, env=self.env, stdout=subprocess.PIPE, check=True).stdout


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
