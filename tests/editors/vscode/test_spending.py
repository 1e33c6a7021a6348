"""Lanes in turn, and the total budget."""

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]


def test_a_lane_that_was_not_needed_is_started_and_the_budget_raised(window, user):
    user.write({"spending/f": "old\n"})
    options = ("--check", "grep -q good spending/f", "--until-pass", "--total-budget", 3)
    user.run("echo good > spending/f", "echo good too > spending/f", options=options, task="Spend less")
    expect(window.row("Spend less")).to_contain_text("1 not started")
    window.palette("Fanlane: Show Lineage and Comparison")
    page = window.webview()
    page.locator(".graph [data-lane=B]").click()
    page.get_by_role("button", name="Start lane B").click()
    expect(window.row("Spend less")).to_contain_text("2 done")

    window.palette("Fanlane: Run Actions…")
    window.pick("Change the total budget")
    window.picker.get_by_role("textbox").fill("$7")
    window.page.keyboard.press("Enter")
    expect(window.row("Spend less")).to_contain_text("$0.00 of $7.00")
