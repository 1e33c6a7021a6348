"""Runs the conformance suite for a test, and on request records the results from which the docs' table is made."""

import datetime
import json
import os
from pathlib import Path

from fanlane_providers import conformance


async def conform(provider, folder, image=None, only=None, setting=""):
    """Asserts that no check fails, and returns the outcomes by name. `setting` says in a phrase how it was run."""
    results = await conformance.verify(provider, folder, image, only=only, report=print)
    record(provider.name, (await provider.probe()).version, setting, results)
    assert [result for result in results if result.outcome == "failed"] == []
    return {result.name: result.outcome for result in results}


def record(kind, version, setting, results):
    """With `--record FOLDER`, adds to KIND.json there. Runs of parts of the suite add up while the version stays.

    The test user cannot write in the checkout, so the file is then copied to docs/conformance/.
    """
    if not (folder := os.environ.get("FANLANE_TEST_RECORD")):
        return
    file = Path(folder, f"{kind}.json")
    before = json.loads(file.read_text()) if file.exists() else {}
    outcomes = before["outcomes"] if before.get("version") == version else {}
    outcomes |= {result.name: result.outcome for result in results}
    reasons = before.get("reasons", {}) | {result.name: result.detail for result in results}
    reasons = {name: reasons[name] for name, outcome in outcomes.items() if outcome != "passed"}
    fields = {"version": version, "setting": setting, "date": str(datetime.date.today())}
    file.write_text(json.dumps(fields | {"outcomes": outcomes, "reasons": reasons}, indent=2) + "\n")
