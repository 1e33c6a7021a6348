"""A lane's browser, as a command drives it."""

import pytest

from tests.support.probing import probing


def test_a_new_browser_reaches_its_lane_and_verified_sites_and_nothing_unasked(user):
    with probing(user) as probe:
        probe.run("--provider", "bubblewrap", "--provider", "podman")
        for lane, backend in (("A", "bubblewrap"), ("B", "podman")):
            card = probe.check(lane)
            assert f"browser runs in the lane ({backend}" in card and "on your kernel, and in no VM" in card
            assert "browser's sandbox on" in card


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_a_browser_in_a_vm(user):
    with probing(user, '[providers.emulated]\nkind = "quicksand"\naccel = "tcg"') as probe:
        probe.run_slowly("--provider", "emulated")
        card = probe.check("A")
    assert "in an emulated VM" in card and "Your project's folder is not shared." in card
    assert "browser's sandbox off" in card
