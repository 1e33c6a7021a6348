import json

from fanlane_providers import registry
from fanlane_providers.conformance import CHECKS, Result
from tests.support.conformance import record
from tools import sandbox_table


def test_the_docs_table_is_what_the_recorded_results_give():
    text = sandbox_table.PAGE.read_text()
    assert sandbox_table.tables(sandbox_table.RECORDS) in text, "run: .venv/bin/python tools/sandbox_table.py"
    for file in sandbox_table.RECORDS.iterdir():
        assert file.stem in registry.BUILT_IN
        assert json.loads(file.read_bytes())["outcomes"].keys() <= {check.name for check in CHECKS}


def test_results_add_up_within_a_version_and_the_table_hides_no_failure_or_gap(tmp_path, monkeypatch):
    monkeypatch.setenv("FANLANE_TEST_RECORD", str(tmp_path))
    record("podman", "1", "", [Result("changes", "passed", "")])
    record("podman", "2", "", [Result("streams", "passed", "")])
    record("podman", "2", "", [Result("copy", "failed", "a | b")])
    table = sandbox_table.tables(tmp_path)
    for row in ("`streams` | yes", "`changes` | no result", "`copy` | **FAILED**", "a \\| b", "gvisor | never run"):
        assert row in table
