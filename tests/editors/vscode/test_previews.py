"""The app of the base and of each lane, side by side on the run's page."""

import os
import shutil

import pytest
from playwright.sync_api import expect

from tests.support import vite_app

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]


@pytest.fixture
def shop(user, tools):
    """The window's server has its PATH already, so Node is where fanlane would install its own."""
    links = {user.home / ".cache/fanlane/browser": "browser", user.home / ".local/share/fanlane/node": "node"}
    for link, name in links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)  # The tests share one user.
        link.symlink_to(tools / name)
    user.write({f"plants/{name}": text for name, text in vite_app.FILES.items()})
    vite_app.install_vite(user.project / "plants")
    yield user.project / "plants"
    shutil.rmtree(user.project / "plants")
    for link in links:
        os.unlink(link)


def test_four_pictures_of_a_vite_app_and_one_lanes_error(window, user, shop):
    lanes = [f"cd plants; {script}" for script in vite_app.SCRIPTS.values()]
    user.run(*lanes, options=["--no-check", "--preview", "cd plants && npm run dev", "--detach"])
    expect(window.row("Lane C")).to_be_visible()
    window.clear_notifications()
    window.palette("Fanlane: Show Lineage and Comparison")
    previews = window.webview().get_by_role("region", name="Previews")

    pictures = previews.get_by_role("img")
    expect(pictures).to_have_count(4, timeout=240_000)
    for picture in pictures.all():
        expect(picture).to_have_js_property("naturalWidth", 1280)
    assert len({picture.get_attribute("src") for picture in pictures.all()}) == 4
    base, badges, prices, hasty = previews.get_by_role("article").all()
    # The header has an animation and a caret, and is no change.
    for card, count in ((base, 0), (badges, 2), (prices, 2)):
        expect(card.locator("rect")).to_have_count(count)
    assert all(float(mark.get_attribute("y")) > 100 for mark in previews.locator("rect").all())
    expect(previews.get_by_role("listitem")).to_have_count(1)
    expect(hasty.get_by_role("listitem")).to_have_text(f"Uncaught {vite_app.ERROR} /src/main.js")

    badges.get_by_role("button", name="Open live").click()
    expect(window.page.get_by_role("tab", name="The app of lane A")).to_be_visible()
    stream = window.page.frame_locator("iframe.webview.ready:visible").frame_locator("iframe").frame_locator("iframe")
    expect(stream.get_by_text("You have control")).to_be_visible()
    expect(stream.locator("canvas")).to_have_js_property("width", 1280, timeout=120_000)
