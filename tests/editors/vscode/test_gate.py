"""A request that waits at the gate."""

import pytest
from playwright.sync_api import expect

from tests.support.shop import ORDER, shop

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]


def test_a_request_is_read_before_it_is_approved(window, user, tmp_path, monkeypatch):
    monkeypatch.setattr(user, "env", dict(user.env))
    with shop(user, tmp_path) as received:
        user.run(f"{ORDER}tea; {ORDER}'[cake](command:x)'", options=["--browser", "--detach"])
        expect(window.toast("POST to shop.test (8 B)")).to_be_visible()
        window.toast("POST to shop.test (8 B)").get_by_role("button", name="Read the request").click()
        expect(window.line("item = tea")).to_be_visible()
        expect(window.picker.get_by_role("option").first).to_contain_text("Deny")
        window.pick("Approve")
        expect(window.toast("POST to shop.test (22 B)")).to_be_visible()
        window.tidy()
        window.palette("Fanlane: Show Conversation with Lane")
        expect(window.webview().get_by_text("item = [cake](command:x)")).to_be_visible()
        window.webview().get_by_role("button", name="Deny the request").click()
        expect(window.row("Lane A")).to_contain_text("done")
    assert received == [("POST", "/order", "item=tea")]
