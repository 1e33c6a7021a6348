import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.providers.vms import jobs
from tests.providers.vms.outer_machine import OuterMachine

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3700)]


@pytest.fixture(scope="module")
def machine(tools, tmp_path_factory):
    return OuterMachine(tools / "outer-machine", tmp_path_factory.mktemp("outer"))


# Doubly emulated, a dozen idle guests take all of the outer machine's processor, and no more can boot.
@pytest.mark.parametrize("job", ["main", "machine", *(part for part in jobs.PARTS if part != "twenty-at-once")])
def test_microsandbox_inside_an_emulated_machine(machine, job):
    script = f"FANLANE_TEST_RECORD=/exchange {shlex.quote(sys.executable)} -um tests.providers.vms.jobs {job}"
    folder = os.environ.get("FANLANE_TEST_RECORD")
    record = folder and Path(folder, "microsandbox.json")
    if record and record.exists():
        script = f"printf %s {shlex.quote(record.read_text())} >/exchange/{record.name}\n{script}"
    status, answers = machine.run(script, seconds=3600)
    if record and (answers / record.name).exists():
        shutil.copyfile(answers / record.name, record)
    assert status == 0
