"""Writes the tables of docs/sandboxes.md from the results in docs/conformance/.

usage: sandbox_table.py [FOLDER]
FOLDER is where `./dev test --record FOLDER` left new results, which are copied in first.
"""

import json
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from fanlane_providers import registry
from fanlane_providers.conformance import CHECKS

DOCS = Path(__file__).parents[1] / "docs"
PAGE, RECORDS = DOCS / "sandboxes.md", DOCS / "conformance"
_GENERATED = re.compile(r"(<!-- written by tools/sandbox_table.py -->\n).*?(<!-- end -->\n)", re.DOTALL)
_WORDS = {"passed": "yes", "failed": "**FAILED**", "unsupported": "no", None: "no result"}
_NEVER = {"version": "never run", "setting": "", "date": "", "outcomes": {}, "reasons": {}}


def _table(head: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [head := list(head), ["---"] * len(head), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def tables(records: Path) -> str:
    files = {kind: records / f"{kind}.json" for kind in registry.BUILT_IN}
    found = {kind: json.loads(file.read_bytes()) if file.exists() else _NEVER for kind, file in files.items()}
    parts = []
    for group in dict.fromkeys(check.group for check in CHECKS):
        names = [check.name for check in CHECKS if check.group == group]
        rows = [[f"`{name}`", *(_WORDS[each["outcomes"].get(name)] for each in found.values())] for name in names]
        parts.append(_table([group, *found], rows))
    runs = [[kind, each["version"], each["setting"], each["date"]] for kind, each in found.items()]
    parts.append(_table(["provider", "version", "how it was run", "date"], runs))
    optional = {check.name for check in CHECKS if check.group == "capability"}
    gaps = [
        [kind, f"`{name}`", reason]
        for kind, each in found.items()
        for name, reason in each["reasons"].items()
        if name not in optional or each["outcomes"][name] == "failed"
    ]
    if gaps:
        parts.append(_table(["provider", "check", "why it did not pass"], gaps))
    parts.append(_table(["check", "what it shows"], ([f"`{check.name}`", check.claim] for check in CHECKS)))
    return "\n".join(parts)


def page() -> str:
    return _GENERATED.sub(lambda found: f"{found[1]}\n{tables(RECORDS)}\n{found[2]}", PAGE.read_text())


if __name__ == "__main__":
    for new in (file for folder in sys.argv[1:] for file in Path(folder).glob("*.json")):
        shutil.copyfile(new, RECORDS / new.name)
    PAGE.write_text(page())
