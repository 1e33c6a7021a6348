"""A lane's browser, as a command drives it."""

import pytest


def test_a_new_browser_reaches_its_lane_and_verified_sites_and_nothing_unasked(probing):
    probing.run("--provider", "bubblewrap", "--provider", "podman")
    for lane, backend in (("A", "bubblewrap"), ("B", "podman")):
        card = probing.check(lane)
        assert f"browser runs in the lane ({backend}" in card and "on your kernel, and in no VM" in card
        assert "browser's sandbox on" in card


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_a_browser_in_a_vm(probing):
    probing.run("--provider", "emulated", "--detach")
    (lane,) = probing.user.wait_for(lambda lanes: lanes[0]["state"] in ("done", "failed"), seconds=1700)["lanes"]
    assert lane["state"] == "done", lane["reason"]
    card = probing.check("A")
    assert "in an emulated VM" in card and "Your project's folder is not shared." in card
    assert "browser's sandbox off" in card
