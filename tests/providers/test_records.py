"""Records in the format of earlier versions still lead to their sandboxes."""

import hashlib
import json
import subprocess

import pytest

from fanlane_providers import registry
from fanlane_providers.api import ProviderError
from fanlane_providers.common.records import Download, Landing
from fanlane_providers.linux.processes import birth


@pytest.mark.parametrize("kind", ["bubblewrap", "podman", "quicksand"])
async def test_a_leftover_sandbox_on_this_machine_is_found_and_removed(kind, tmp_path):
    (leftover := tmp_path / "leftover").mkdir()
    (tmp_path / kind / "sandboxes").mkdir(parents=True)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as init:
        record = {"owner": "me", "leftovers": [str(leftover)], "engine": None, "init": None, "birth": None}
        (tmp_path / kind / "sandboxes/old").write_text(json.dumps(record))
        # A VM's processes are in the record of its jail.
        folder = tmp_path / kind / ("bubblewrap/sandboxes" if kind == "quicksand" else "sandboxes")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "old").write_text(json.dumps(record | {"init": init.pid, "birth": birth(init.pid)}))
        provider = registry.load(kind, tmp_path)
        assert list(await provider.list("me")) == ["old"]
        await provider.destroy("old")
        assert (init.poll(), leftover.exists(), list(await provider.list("me"))) == (-9, False, [])


async def test_a_leftover_container_is_found_with_the_place_for_its_changes(tmp_path):
    address = str(tmp_path / "no-socket")
    (folder := tmp_path / "incus" / hashlib.sha256(address.encode()).hexdigest()[:16]).mkdir(parents=True)
    returns = [{"layer": 0, "landing": {"place": "/upper", "lower": "/lower", "covered": ["/in"]}}]
    record = {"owner": "me", "container": "fanlane-old", "returns": returns, "is_stranded": False}
    (folder / "old.json").write_text(json.dumps(record))
    provider = registry.load("incus", tmp_path, {"socket": address})
    assert list(await provider.list("me")) == ["old"]
    with pytest.raises(ProviderError, match=r"did not come back.*fanlane-old"):
        await provider.destroy("old")
    kept = provider.remote.records.read("old")
    assert (kept.is_stranded, kept.returns) == (True, [Download(0, Landing("/upper", "/lower", ["/in"]))])
