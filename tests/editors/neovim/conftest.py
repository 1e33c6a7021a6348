import contextlib

import pytest

from tests.editors.neovim.neovim import VERSIONS, Neovim


@pytest.fixture(params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture
def neovim(version, user):
    """Starts an editor in the user's project."""
    with contextlib.ExitStack() as editors:

        def start(*files, **options):
            editor = Neovim(version, user, *files, **options)
            editors.callback(editor.quit)
            return editor

        yield start
