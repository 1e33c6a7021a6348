import pytest

from tests.support.front_ends import Terminal, Window


@pytest.fixture(params=["terminal", "editor"])
def open_front_end(request, user, open_editor):
    """The table: every test that asks for this runs once through each front end."""

    async def start():
        return Terminal(user) if request.param == "terminal" else Window(await open_editor(plugin=True))

    return start


@pytest.fixture
async def front(open_front_end):
    return await open_front_end()
