import os
import tempfile
from pathlib import Path

import pytest

from fanlane.fs.remove import remove_tree
from tests.workspace.site import Site


@pytest.fixture(scope="session")
def providers_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("providers")


def _site(folder, providers_folder, monkeypatch):
    site = Site(folder, providers_folder)
    monkeypatch.setenv("HOME", str(site.user))
    yield site
    site.release()
    remove_tree(folder)


@pytest.fixture
def site(providers_folder, monkeypatch):
    yield from _site(Path(tempfile.mkdtemp()), providers_folder, monkeypatch)


@pytest.fixture
def xfs_site(providers_folder, monkeypatch):
    """On a small file system that has reflinks."""
    yield from _site(Path(tempfile.mkdtemp(dir=os.environ["FANLANE_TEST_REFLINK"])), providers_folder, monkeypatch)
