"""What the conformance suite does not ask of a far sandbox."""

import os
from pathlib import Path

import pytest

from fanlane_providers import conformance, registry
from fanlane_providers.api import Bind, Limits, ProviderError
from fanlane_providers.conformance.files import tree
from fanlane_providers.conformance.trial import PROJECT, Subject, Trial
from tests.support import image

pytestmark = pytest.mark.slow
both = pytest.mark.parametrize("kind", ["podman-ssh", "incus"])


@pytest.fixture
async def trial(kind, far, lane_image, tmp_path):
    provider = registry.load(kind, tmp_path, far.options | {"return_mib": 1})
    async with Trial(Subject(provider, await provider.probe(), lane_image, tmp_path), "trial") as trial:
        yield trial


@both
async def test_a_lane_has_no_privilege_and_no_sight_of_the_cache_but_can_nest(trial):
    sandbox = await trial.start(trial.workspace("project", {"one": "same", "two": "same"}), limits=Limits(cpus=1))
    assert await trial.sh(sandbox, "id -un; grep -E '^(CapEff|NoNewPrivs)' /proc/self/status | cut -f 2") == (
        f"lane\n{'0' * 16}\n1\n"
    )
    assert {"no capabilities", "no new privileges", "seccomp filter"} <= set(sandbox.authority.hardening)
    await trial.sh(sandbox, "test ! -e /fanlane; test ! -w /usr/bin; test ! one -ef two; echo > /dev/stderr")
    nested = "bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev sh -c 'test ! -w one && cat one'"
    assert await trial.sh(sandbox, f"test -w one; {nested}") == "same"


@both
async def test_mounts_nest_and_a_single_file_travels_both_ways(trial):
    project, shown = trial.make("project"), trial.make("shown", {"file": "shown\n", "own": "own\n"})
    inner, own = Bind(shown, PROJECT / "deep/shown"), Bind(shown / "own", Path("/etc/new/own"), writable=True)
    sandbox = await trial.start(Bind(project, PROJECT, writable=True), inner, own)
    await trial.sh(sandbox, "cat deep/shown/file >> /etc/new/own; test ! -w deep/shown/file; echo made > deep/made")
    await sandbox.hand_back()
    assert (tree(project), tree(shown)) == ({"deep/made": "made\n"}, {"file": "shown\n", "own": "own\nshown\n"})


@both
async def test_a_mount_through_a_link_that_a_lane_could_have_made_is_refused(trial):
    (project := trial.make("project")).joinpath("link").symlink_to("/tmp")
    with pytest.raises(ProviderError, match="link is a symbolic link"):
        await trial.start(Bind(project, PROJECT, writable=True), Bind(trial.make("shown"), PROJECT / "link/shown"))


@both
async def test_a_change_that_is_too_large_stays_there_and_can_be_fetched_later(trial, kind, far, tmp_path):
    spec = trial.spec(Bind(project := trial.make("project"), PROJECT, writable=True))
    sandbox = await trial.provider.create(spec)
    await trial.sh(sandbox, "echo small > small; head -c 2M /dev/zero > large")
    with pytest.raises(ProviderError, match=r"such as large\..*return_mib"):
        await sandbox.hand_back()
    assert sorted(tree(project)) == ["small"]
    assert "with a lane's changes" in " ".join((await trial.provider.probe()).warnings)
    await registry.load(kind, tmp_path, far.options).destroy(spec.name)
    assert "was left" not in " ".join((await trial.provider.probe()).warnings)
    assert sorted(tree(project)) == ["large", "small"]


@both
async def test_an_image_without_python_is_refused_with_the_fix(trial):
    bare = image.build("localhost/bare", os.environ)
    with pytest.raises(ProviderError, match=r"must have .* python3 3\.11"):
        await trial.start(image=bare)


async def test_incus_works_over_its_local_socket_and_in_a_project(incusd, lane_image, tmp_path):
    incusd.incus("project", "create", "lanes")
    provider = registry.load("incus", tmp_path, {"socket": str(incusd.folder / "unix.socket"), "project": "lanes"})
    results = await conformance.verify(provider, tmp_path, lane_image, only=["streams", "allowlist"])
    assert [result.outcome for result in results] == ["passed", "passed"]
    assert "fanlane-cache" in incusd.incus("storage", "volume", "list", "default", "--project=lanes")
