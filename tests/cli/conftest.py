import pytest

from tests.support.agents import agents_path
from tests.support.model_api import ModelApi
from tests.support.user import NUMBERS


@pytest.fixture
def numbers(user):
    """A user whose project is the file `f`, of thirty numbered lines."""
    user.commit({"f": NUMBERS})
    return user


@pytest.fixture
def api(user):
    """The scripted model, with the user set up to reach it and to find the real agents."""
    (user.root / "api").mkdir()
    with ModelApi(user.root / "api") as api:
        user.configure(api.config)
        user.env |= api.keys | {"PATH": agents_path()}
        yield api
        user.leave()
