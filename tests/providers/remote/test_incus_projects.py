"""Projects with quotas and restrictions, on a real Incus."""

import pytest

from fanlane_providers import registry
from fanlane_providers.api import Limits, ProviderError
from fanlane_providers.conformance.trial import Subject, Trial

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
QUOTAS = ("limits.cpu=2", "limits.memory=16GiB", "limits.processes=20000", "limits.disk=50GiB")


async def test_lanes_run_in_a_restricted_project_until_a_quota_is_used_up(incusd, lane_image, tmp_path):
    provider = registry.load("incus", tmp_path, incusd.options | {"project": "team"})
    assert "no project 'team'" in (await provider.probe()).reason
    incusd.incus("project", "create", "team", *(f"--config={each}" for each in ("restricted=true", *QUOTAS)))
    # A certificate that is kept to the project, as a team's would be.
    member = incusd.network.certificate("member")
    with open(member["client_certificate"]) as certificate:
        limited = ("--name=member", "--restricted", "--projects=team")
        incusd.incus("config", "trust", "add-certificate", "/dev/stdin", *limited, input=certificate.read())
    provider = registry.load("incus", tmp_path, incusd.options | member | {"project": "team"})
    incusd.incus(*(await provider.probe()).reason.partition("run: incus ")[2].split())

    probe = await provider.probe()
    assert probe.usable and "snapshot" not in probe.capabilities
    async with Trial(Subject(provider, probe, lane_image, tmp_path), "trial") as trial:
        first = await trial.start(trial.workspace("one", {"file": "here"}), limits=Limits(1 << 30, 2048))
        assert await trial.sh(first, "cat file") == "here"
        await trial.start(trial.workspace("two"))
        with pytest.raises(ProviderError, match=r"limits\.cpu.*Run fewer lanes at once"):
            await trial.start(trial.workspace("three"))
