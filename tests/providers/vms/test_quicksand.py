import pytest

from tests.providers.vms import jobs

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]


@pytest.mark.parametrize("job", ["main", "machine", *jobs.PARTS])
def test_quicksand_under_emulation(job, tmp_path):
    jobs.run("quicksand", {"accel": "tcg"}, job, tmp_path, "on an emulated processor")
