"""Prints the table of docs/performance.md. Arguments choose among its parts."""

import sys
import tempfile
from pathlib import Path

from benchmarks.speed import broker, editing, fanout, scaling, verdict

PARTS = {
    "fanout": fanout.rows,
    "editing": editing.rows,
    "broker": broker.rows,
    "scaling": scaling.rows,
    "verdict": verdict.rows,
}

print("| Measure | Result | Target | |\n|---|---|---|---|")
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    for name in sys.argv[1:] or PARTS:
        for row in PARTS[name](Path(folder)):
            print(
                f"| {row.measure} | {row.result} | {row.target} | {'met' if row.is_met else '**missed**'} |", flush=True
            )
