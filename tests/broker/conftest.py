import contextlib

import pytest

from tests.broker.rig import Rig


@pytest.fixture
async def rig(tmp_path):
    """The server runs. The test starts the broker."""
    async with contextlib.AsyncExitStack() as stack:
        rig = Rig(tmp_path, stack)
        await rig.serve()
        yield rig


@pytest.fixture
async def lane(rig):
    """It has the vendor's credential, and may reach other.test too."""
    await rig.start()
    return await rig.lane()
