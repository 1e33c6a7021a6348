import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.editor import Editor
from tests.support.model_api import ModelApi
from tests.support.user import User

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_generate_tests(metafunc):
    if "day" in metafunc.fixturenames:
        metafunc.parametrize("day", range(metafunc.config.getoption("--days")))


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=7, help="how many rounds of faults to run")
    parser.addoption("--days", type=int, default=1, help="how many seeded working days to play")
    parser.addoption("--record", metavar="FOLDER", help="write each provider's conformance results there")


def pytest_configure(config):
    # In the environment, which reaches a suite that runs in another process.
    if folder := config.getoption("--record"):
        os.environ["FANLANE_TEST_RECORD"] = os.path.abspath(folder)


def pytest_sessionstart():
    if "FANLANE_DEV_TOOLS" not in os.environ:
        pytest.exit("Run the tests with ./dev test, which keeps them off the network and installs their tools.", 2)


@pytest.fixture(scope="session")
def tools():
    """The folder in which ./dev installed the editors, the agents and Node."""
    return Path(os.environ["FANLANE_DEV_TOOLS"])


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    yield user
    user.leave()


@pytest.fixture
def api(user):
    (user.root / "api").mkdir()
    with ModelApi(user.root / "api") as api:
        user.env |= api.keys
        yield api
        user.leave()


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
def short_path():
    """A free name that is short enough for a unix socket, as one below `tmp_path` may not be."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "socket")
