import contextlib
import os
import subprocess
import tempfile

import pytest

from tests.providers.remote import image
from tests.providers.remote.incusd import Incusd, Network
from tests.providers.remote.podman_service import PodmanService
from tests.providers.remote.sshd import Sshd


@pytest.fixture(scope="session")
def near(tmp_path_factory):
    """The folder that holds every test's files."""
    return tmp_path_factory.getbasetemp()


@pytest.fixture(scope="session")
def store():
    """The variables that lead to a Podman store of the near side, which has the image."""
    with tempfile.TemporaryDirectory(prefix="near-", dir="/var/tmp") as folder:
        places = {"graphroot": "graph", "rootless_storage_path": "graph", "runroot": "run"}
        with open(f"{folder}/storage.conf", "w") as file:
            file.write('[storage]\ndriver = "vfs"\n' + "".join(f'{key} = "{folder}/{places[key]}"\n' for key in places))
        env = {"CONTAINERS_STORAGE_CONF": file.name}
        image.build(os.environ | env)
        yield env
        subprocess.run(["podman", "rmi", "--all", "--force"], env=os.environ | env, capture_output=True, check=True)


@pytest.fixture
def lane_image(store, monkeypatch):
    for name, value in store.items():
        monkeypatch.setenv(name, value)
    return image.NAME


@pytest.fixture(scope="session")
def sshd(tools, near):
    with contextlib.ExitStack() as stack:
        yield Sshd(stack, tools, near)


@pytest.fixture(scope="session")
def service(near):
    """Its images stand in for the public ones that a recipe names."""
    with contextlib.ExitStack() as stack:
        service = PodmanService(stack, near)
        service.load(image.archive(), image.NAME, "docker.io/library/buildpack-deps:bookworm")
        yield service


@pytest.fixture(scope="session")
def incusd(near):
    with contextlib.ExitStack() as stack:
        yield Incusd(Network(stack, near, 1), 1).found()


@pytest.fixture
def cluster(near):
    with contextlib.ExitStack() as stack:
        network = Network(stack, near, 2)
        first = Incusd(network, 1).found()
        yield first, Incusd(network, 2).join(first)


@pytest.fixture(params=["podman-ssh", pytest.param("incus", marks=pytest.mark.slow)])
def kind(request):
    return request.param


@pytest.fixture
def far(kind, request):
    """The other machine. No test may leave a container on it."""
    machine = request.getfixturevalue("incusd" if kind == "incus" else "sshd")
    yield machine
    assert machine.containers() == []
