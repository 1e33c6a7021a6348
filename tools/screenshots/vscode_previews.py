"""The app of the base and of three lanes, side by side."""

import json

from playwright.sync_api import expect

from tests.support import vite_app
from tests.support.browser import give_browser


def prepare(user):
    give_browser(user)
    user.commit(vite_app.FILES)
    vite_app.install_vite(user.project)
    agents = (f"[agents.{name}]\ncommand = {json.dumps(script)}\n" for name, script in vite_app.SCRIPTS.items())
    user.configure(f"lanes = {json.dumps(list(vite_app.SCRIPTS))}\n{''.join(agents)}")


def views(window, user):
    window.page.set_viewport_size({"width": 1360, "height": 940})
    user.fanlane("run", vite_app.TASK, "--preview", "npm run dev")
    expect(window.row("Lane C")).to_be_visible()
    window.clear_notifications()
    window.palette("Fanlane: Show Lineage and Comparison")
    previews = window.webview().get_by_role("region", name="Previews")
    expect(previews.get_by_role("img")).to_have_count(4)
    previews.evaluate("section => section.closest('main').scrollTo(0, section.offsetTop - 14)")
    yield "previews"
    previews.get_by_role("button", name="Open live").nth(1).click()
    expect(window.page.get_by_role("tab", name="The app of lane A")).to_be_visible()
    stream = window.page.frame_locator("iframe.webview.ready:visible").frame_locator("iframe").frame_locator("iframe")
    expect(stream.locator("canvas")).to_have_js_property("width", 1280, timeout=120_000)
    yield "live-app"
