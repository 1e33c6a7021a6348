"""Whole reviews by keyboard alone, with exact bytes at the end."""

import re

from tests.editors.neovim.neovim import STATUS, on_the_oldest
from tests.editors.release import commit_older, sources

CURRENT = r"^▸ +(\d+) of (\d+) "


@on_the_oldest
def test_a_real_release(neovim, user):
    older, newer, folder = commit_older(user)
    user.configure(f'mounts = ["{folder}"]')
    user.run(f"cp '{folder}'/*.py requests/", options=["--check", "python3 -m compileall -q requests"])
    editor = neovim(size=(130, 44), settings=[STATUS])

    def decide(keys):
        """Returns the number of the hunk that comes next, or None at the end."""
        before = editor.sees(CURRENT)[1]
        if "x pick line" in editor.screen.text and keys != "dx":
            keys = "G" + keys
        editor.type(keys)
        found = editor.sees(rf"^▸ +(?!{before} )(\d+) of|No hunk is left")
        editor.settle()
        return found[1] and int(found[1])

    editor.command("Fanlane review")
    assert int(editor.sees(CURRENT)[2]) >= 50
    assert decide("dx") == 2
    assert decide("du") == 1

    editor.command("Fanlane quickfix")
    editor.type(r"/HTTPAdapter\.send.*get_connection<CR><CR>:cclose<CR>")
    editor.sees(r"needs .*get_connection_with_tls_context.*dO accept with needs")
    decide("dO")
    adapters = "\n".join(editor.eval("getbufline('requests/adapters.py', 1, '$')"))
    assert re.search(r"import typing(?s:.*)def _urllib3_request_context(?s:.*)def get_connection_with_tls", adapters)
    assert "lacks" not in editor.screen.text

    unwanted, last, going_on = {"requests/status_codes.py", "requests/api.py"}, None, True
    while going_on:
        keys = "dx" if editor.place[0] in unwanted else "do"
        going_on, last = decide("." if keys == last else keys), keys

    editor.sees(r"w  Save \d+ files")
    assert sources(user.project / "requests") == older
    editor.type("w")
    editor.type(editor.sees(r"Saved \d+ files(?s:.*)(\d)  Test the project")[1])
    editor.sees("passed")
    assert sources(user.project / "requests") == newer | {name: older[name] for name in unwanted}


GAP = "".join(f"# {number}\n" for number in range(8))
PRICES = f"RATE = 1\n{GAP}def total(prices):\n    return 0\n{GAP}"
TEST = "import shop\nassert shop.total([1, 2]) == 3\n"


def solution(total, helper, notes):
    return (
        f"sed -i 's/return 0/return {total}/' shop.py; printf 'def {helper}():\\n    pass\\n' >> shop.py;"
        f"sed -i 's/todo/{notes}/' notes.txt"
    )


@on_the_oldest
def test_mixing_three_rivals(neovim, user):
    user.commit({"shop.py": PRICES, "check.py": TEST, "notes.txt": "todo\n"})
    user.run(
        solution("len(prices)", "of_a", "by A"),
        solution("sum(prices)", "of_b", "by B") + "; echo 'Summed the prices.'",
        solution("max(prices)", "of_c", "by C"),
        options=["--check", "python3 -B check.py"],
    )
    editor = neovim("shop.py", size=(130, 50), settings=[STATUS])

    editor.command("Fanlane review")
    editor.sees(r"\A Lane B .*(?s:.*)2 alternatives from other lanes(?s:.*)sum\(prices\)(?s:.*)Summed the prices")
    assert "len(prices)" not in editor.screen.text
    editor.type("dc")
    editor.sees(r"lane [AC] .*‹ 2/3 ›")
    editor.type("dcdc")
    editor.sees(r"lane B .*‹ 1/3 ›")
    editor.type("do")

    editor.sees(r"▸.*‹ 1/3 ›.*\n\+ def of_b")
    editor.settle()
    editor.type("do")
    editor.sees(r"^\+ by B")
    editor.type("[h")
    editor.sees(r"dA keep both(?s:.*)^\+ def of_a")
    editor.type("dA")
    editor.until(lambda: editor.place[0] == "notes.txt")
    editor.settle()
    editor.type("do")
    editor.sees("No hunk is left")

    editor.type("q:Fanlane versus C<CR>")
    editor.sees(r"Lane B .*Lane C .*\n.*by B.*by C")
    editor.type("dR")
    editor.sees("y go ahead")
    editor.type("y")
    editor.sees("w  Save 2 files")
    editor.type("w")
    editor.sees(r"^notes\.txt .*mix: passed")
    assert (user.read("shop.py"), user.read("notes.txt")) == (
        PRICES.replace("return 0", "return sum(prices)") + "def of_b():\n    pass\ndef of_a():\n    pass\n",
        "by C\n",
    )
    editor.type(editor.sees(r"(\d)  Stop reviewing")[1])
    editor.sees(r"\Aby C")
