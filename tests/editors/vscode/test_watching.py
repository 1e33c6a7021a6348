"""A browser lane's page, in its panel."""

import pytest
from playwright.sync_api import expect

from tests.support.user import eventually
from tests.support.watched_lane import GREEN, start_watched_lane

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]

COLOUR = "canvas => [...canvas.getContext('2d').getImageData(100, 600, 1, 1).data].slice(0, 3)"


def test_a_lane_is_watched_and_taken_over(window, user, monkeypatch):
    monkeypatch.setattr(user, "env", dict(user.env))
    keys = start_watched_lane(user)
    window.toast("has a browser").get_by_role("button", name="Watch lane A").click()
    page = window.webview().locator("iframe").content_frame
    canvas = page.locator("#screen canvas")
    eventually(lambda: canvas.evaluate(COLOUR) == pytest.approx(GREEN, abs=4), "the picture")

    page.get_by_role("button", name="Take over").click()
    expect(page.locator("footer")).to_contain_text("The lane can read all that you type")
    expect(window.row("Lane A").first).to_contain_text("taken over")
    canvas.click()
    window.press("t")
    assert eventually(keys.read_text, "the key") == "t"

    window.row("Lane A").first.hover()
    window.row("Lane A").first.get_by_role("button", name="Watch Lane").click()
    page.get_by_role("button", name="Hand back").click()
    keys.with_name("finish").touch()
    expect(page.get_by_role("heading", name="The turn has ended")).to_be_visible()
    expect(window.tabs).to_have_count(1)
    window.tab.get_by_role("button", name="Close").click()  # Keys that are pressed in the page stay there.
