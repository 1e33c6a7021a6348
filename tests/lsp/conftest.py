import pytest


@pytest.fixture
async def editor(open_editor):
    """One with no plugin."""
    return await open_editor()
