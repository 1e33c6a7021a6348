"""The hunks that no test needs."""

from tests.editors.neovim.neovim import on_the_oldest
from tests.support.unneeded import overdo


@on_the_oldest
def test_they_are_marked_in_a_review_that_is_under_way_and_rejected_together(neovim, user):
    overdo(user)
    editor = neovim("shop.py", size=(140, 50))
    editor.command("Fanlane review")
    editor.sees(r"of 7 ")
    editor.command("Fanlane unneeded")
    editor.until(lambda: "No test needs 3 of the 7 hunks" in "".join(editor.messages))
    editor.type("<Esc>")
    editor.command("edit shop.py")
    editor.sees(r"no test needs it.*\n\+ +assert price")
    editor.command("Fanlane")
    editor.sees(r"No test needs 3 of(?s:.*):Fanlane reject-unneeded A")
    editor.command("Fanlane reject-unneeded A")
    editor.until(lambda: [hunk["state"] for hunk in user.hunks()].count("rejected") == 3)
