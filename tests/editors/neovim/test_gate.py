"""A request that waits at the gate."""

from tests.editors.neovim.neovim import on_the_oldest
from tests.support.shop import ORDER, shop


@on_the_oldest
def test_a_request_is_read_before_it_is_approved(neovim, user, tmp_path):
    user.commit({"a.txt": "a\n"})
    with shop(user, tmp_path) as received:
        editor = neovim("a.txt")
        editor.command("Fanlane")
        user.run(f"{ORDER}tea; {ORDER}cake", options=["--browser", "--detach"])
        editor.sees(r"waits to send: POST to shop\.test \(8 B\)")
        editor.command("Fanlane answer A")
        editor.sees("│ item = tea")
        editor.type("<CR>")
        editor.sees("^1: Deny")
        editor.choose("Approve")
        editor.sees(r"shop\.test \(9 B\)")
        editor.command("Fanlane conversation A")
        editor.sees("│ item = cake")
        editor.command("Fanlane deny A")
        editor.sees("You denied: POST")
    assert received == [("POST", "/order", "item=tea")]
