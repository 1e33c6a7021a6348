import pytest

from tests.support.editor import Editor


@pytest.fixture
async def open_editor(user):
    editors = []

    async def start(**options):
        editors.append(await Editor(user).start(**options))
        return editors[-1]

    yield start
    for editor in editors:
        await editor.stop()


@pytest.fixture
async def editor(open_editor):
    """One with no plugin."""
    return await open_editor()
