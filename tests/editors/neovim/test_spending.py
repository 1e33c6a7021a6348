"""Lanes in turn, the total budget and the agents that have earned a place."""

from tests.editors.neovim.neovim import on_the_oldest
from tests.support.spending import with_a_past


@on_the_oldest
def test_a_lane_that_was_not_needed_is_started_and_the_budget_raised(neovim, user):
    user.commit({"f": "old\n"})
    with_a_past(user)
    options = ("--check", "grep -q good f", "--until-pass", "--total-budget", 3)
    user.run("echo good > f", "echo good too > f", options=options)
    editor = neovim("f", size=(140, 40))
    editor.command("Fanlane")
    editor.sees("not started.*lane A has evidence")
    editor.command("Fanlane start-lane B")
    editor.sees("2 done")
    editor.command("Fanlane budget")
    editor.sees("new total budget")
    editor.type("$7<CR>")
    editor.sees(r"\$0.00 of \$7.00")
    editor.command("Fanlane stats")
    editor.sees(r"keen \(kept in 5 of 5\)")
