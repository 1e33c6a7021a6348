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
    """Emulated, Playwright and five tabs would take many minutes more."""
    user = probing.user
    look = """curl -sX PUT "$FANLANE_BROWSER_CDP/json/new?https://shop.test/"
        until curl -s "$FANLANE_BROWSER_CDP/json/list" | grep -o "The shop" > seen; do sleep 5; done"""
    user.run(look, options=("--browser", "--allow-host", "shop.test", "--provider", "emulated", "--detach"))
    (lane,) = user.wait_for(lambda lanes: lanes[0]["state"] in ("done", "failed"), seconds=1700)["lanes"]
    assert (lane["state"], lane["denied_hosts"]) == ("done", []), lane["reason"]
    assert user.hunk("The shop")["path"] == "seen"
    card = " ".join(user.fanlane("authority", "last", "A").split())
    assert "in an emulated VM" in card and "Your project's folder is not shared." in card
    assert "browser's sandbox off" in card
