"""The hunks that no test needs."""

import subprocess

from tests.support.front_ends import Terminal
from tests.support.unneeded import NEEDED, NEW_TEST, SHOP, overdo
from tests.support.user import eventually


async def test_they_are_found_within_a_bound_marked_left_out_and_forgotten_when_the_lane_changes(user):
    """The editors' own tests go through the server."""
    front = Terminal(user)
    overdo(user)
    bounded = await front.done("unneeded", run="last", runs=3)
    assert "none was found" in bounded.text and "left 4 hunks untried" in bounded.text

    found = await bounded.take("Try")
    assert "No test needs 3 of the 7 hunks" in found.text and "useless" in found.text and "untried" not in found.text
    hunks = user.hunks()
    states = ["kept", "unneeded", "needed", "unneeded", "kept", "unneeded", "kept"]
    assert [hunk["finding"] for hunk in hunks] == states
    assert "no test needs it" in hunks[1]["label"] and "test_tax" in hunks[2]["label"]
    marked = [hunk["id"] for hunk in hunks if hunk["finding"] == "unneeded"]
    assert user.fanlane("compare", "last", "--json")["unneeded"]["hunks"] == marked
    assert user.read("shop.py") == SHOP

    accepted = await found.take("Accept")
    assert "Left open: 3 hunks" in accepted.text and "untested" not in accepted.text
    assert user.read("shop.py") == NEEDED and user.read("test_shop.py").endswith(NEW_TEST)

    user.fanlane("follow-up", "last", "A", "sed -i s/Tax/VAT/ NEWS.md")
    assert "not known" in (await front.refused("reject", run="last", unneeded=True)).text


def test_a_search_keeps_nobody_waiting_and_a_cancel_ends_it(user):
    user.commit({"a.txt": "a\n", "b.txt": "b\n"})
    slow_without_a_alone = "grep -q A a.txt || grep -q b b.txt || sleep 600; grep A a.txt"
    user.run("echo A > a.txt; echo B > b.txt", options=["--check", slow_without_a_alone])
    command = [user.program, "unneeded", "last"]
    with subprocess.Popen(command, cwd=user.project, env=user.env, stderr=subprocess.PIPE, text=True) as search:

        def is_at_the_slow_trial():
            compared = user.fanlane("compare", "last", "--json")
            return compared["settled"] and "3 of at most" in (compared["unneeded"] or {}).get("text", "")

        eventually(is_at_the_slow_trial)
        assert user.status("--wait")["state"] == "finished"
        assert "already" in user.fanlane("unneeded", "last", status=1)
        assert "Stopped leaving hunks out" in user.fanlane("cancel", "last")
        assert "cancelled" in search.communicate()[1] and search.returncode == 1
    assert {hunk["finding"] for hunk in user.hunks()} == {None}
