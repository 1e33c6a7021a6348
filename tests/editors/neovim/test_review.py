"""Reviewing in the user's own buffers, by keystroke."""

import itertools

from tests.editors.neovim.neovim import STAYING
from tests.support.user import NUMBERS, in_a_shell

LINES = NUMBERS.splitlines()


def changed(**replacements):
    """`changed(_3="three")` is the numbered lines with the third replaced."""
    return [replacements.get(f"_{number}", line) for number, line in enumerate(LINES, 1)]


def reviewing(neovim, *files, settings=(), advance=False, **options):
    editor = neovim(*files, settings=settings if advance else [*settings, STAYING], **options)
    editor.command("Fanlane review all")
    editor.sees("do accept")
    # The reply takes the cursor to the first hunk, and can come after the hunks are drawn.
    editor.until(lambda: "Reviewing run" in "".join(editor.messages), "the reply")
    return editor


def test_hunks_are_drawn_in_place(neovim, user):
    user.commit({"a.txt": "one\n\ttwo\nthree\nfour\nfive\nsix\n"})
    long = "x" * 130 + "END"
    user.run(
        r"sed -i -e '1i top' -e 's/two/t\two/' -e /four/d -e '$a last' a.txt",
        f"sed -i -e '1i top' -e 's/two/{long}/' a.txt",
    )
    editor = reviewing(neovim, "a.txt", settings=["set tabstop=4"])

    editor.sees(
        r"\A▸ .*A, B.*do accept.*\n\+ top\n  one\n"
        r"  .*A.*‹ 1/2 ›\n-     two\n\+     t   wo\n  three\n"
        r"  .*A.*\n- four\n  five\n  six\n  .*A.*\n\+ last\n~"
    )
    editor.type("]hdc")
    editor.sees(r"B.*‹ 2/2 ›.*dc cycle.*\n-     two\n\+     x{114}\n↪ x{16}END\n  three")

    editor.type("O<Esc>")
    editor.sees(r"one\n\n.*‹ 2/2 ›.*\n-     two")
    editor.type("u")

    editor.command("diffthis")
    editor.sees_no("top|last|‹")
    assert editor.eval("maparg('do', 'n')") == ""
    editor.command("diffoff")
    editor.sees(r"^\+ last")

    editor.command("Fanlane preview")
    editor.sees(r"^@@ .*\n(.*\n)*-\s+two\n\+\s+x+")
    editor.type("q")
    editor.command("Fanlane stop-review")
    editor.sees(r"\Aone\n    two\nthree\nfour\nfive\nsix\n~")
    assert editor.eval("[&modified, maparg('do', 'n')]") == [0, ""]


def test_moving_across_files_and_repeating(neovim, user):
    user.commit({"a.txt": NUMBERS, "b é.txt": NUMBERS, "c.txt": NUMBERS})
    user.run("sed -i -e 3s/line/three/ -e 9s/line/nine/ -e 20s/line/twenty/ *.txt")
    editor = reviewing(neovim, "b é.txt", settings=["nnoremap dc <Cmd>echo 'mine'<CR>"])
    editor.is_at("b é.txt", 3)
    assert "mine" in editor.eval("maparg('dc', 'n')")
    for keys, place in [("[h", ("a.txt", 20)), ("3[h", ("c.txt", 20)), ("]h", ("a.txt", 3)), ("12G[h", ("a.txt", 9))]:
        editor.type(keys)
        editor.is_at(*place)

    editor.command("Fanlane quickfix")
    editor.sees(r"^c\.txt  \|20\| .*twenty")
    assert editor.eval("getqflist({'idx': 0}).idx") == 2
    editor.type("gg<CR>do")
    editor.has_lines(changed(_3="three 3"))
    editor.type("]h.")
    editor.has_lines(changed(_3="three 3", _9="nine 9"))
    editor.type("]hdx")
    editor.until(lambda: len(editor.eval("getqflist()")) == 6)

    editor.command("Fanlane next")
    editor.is_at("b é.txt", 3)
    editor.until(lambda: editor.eval("getqflist({'idx': 0}).idx") == 1, "the list follows")
    editor.type("V9G:Fanlane reject<CR>")
    editor.until(lambda: len(editor.eval("getqflist()")) == 4)
    editor.type(":nmap gA <lt>Plug>(fanlane-accept-file)<CR>gA")
    editor.has_lines(changed(_20="twenty 20"))
    editor.type(":silent edit c.txt<CR>.")
    editor.has_lines(changed(_3="three 3", _9="nine 9", _20="twenty 20"))
    editor.until(lambda: editor.eval("getqflist()") == [])


def test_a_file_is_one_lanes_and_an_earlier_accept_can_be_undone(neovim, user):
    user.commit({"a.txt": NUMBERS})
    user.run("sed -i -e 3s/line/three/ -e 9s/line/nine/ a.txt", "sed -i 6s/line/six/ a.txt")
    editor = reviewing(neovim, "a.txt")

    editor.command("Fanlane accept file")
    key = editor.sees(r"(\d)  Take lane A")[1]
    editor.type(key)
    editor.has_lines(changed(_3="three 3", _9="nine 9"))
    editor.type("6Gdo")
    editor.has_lines(changed(_3="three 3", _6="six 6", _9="nine 9"))
    editor.settle()

    editor.command("Fanlane undo-log")
    editor.choose("Undo 1: 2 hunks from lane A")
    editor.has_lines(changed(_6="six 6"))


def test_previews_never_reach_the_disk_and_each_accept_is_one_undo(neovim, user):
    user.commit({"a.txt": NUMBERS})
    user.run("sed -i -e 3s/line/three/ -e 9s/line/nine/ -e 20s/line/twenty/ a.txt")
    editor = reviewing(neovim, "a.txt", settings=["autocmd InsertLeave * silent write"])

    editor.type("jjA typed<Esc>")
    typed = changed(_5="line 5 typed")
    editor.until(lambda: user.read("a.txt").splitlines() == typed)
    editor.type("3Gdx")
    editor.sees_no("three 3")

    # Both edits arrive after the last key, which Neovim alone would make one undo step.
    editor.type("9Gdo20Gdo")
    editor.has_lines(changed(_5="line 5 typed", _9="nine 9", _20="twenty 20"))
    editor.settle()
    editor.type("u")
    editor.has_lines(changed(_5="line 5 typed", _9="nine 9"))
    editor.sees(r"^- line 20\n\+ twenty 20")
    editor.type("<C-r>:Fanlane undo<CR>")
    editor.has_lines(changed(_5="line 5 typed", _9="nine 9"))
    editor.settle()
    editor.command("Fanlane undo")
    editor.has_lines(typed)
    editor.sees(r"^- line 9\n\+ nine 9")


def test_any_order_gives_the_same_text_and_an_overlap_is_a_conflict(neovim, user):
    user.commit({"a.txt": NUMBERS})
    user.run(r"sed -i -e '3s/.*/a\nb\nc/' -e 9,10d -e '20s/.*/x\ny/' a.txt", "sed -i 20s/line/rival/ a.txt")
    editor = neovim("a.txt", size=(120, 60), settings=[STAYING])
    editor.command("Fanlane review A")
    wanted = ["top"] * 5 + LINES[:2] + ["a", "b", "c"] + LINES[3:8] + LINES[10:19] + ["x", "y"] + LINES[20:]

    for order in itertools.permutations((3, 9, 20)):
        editor.command("silent undo 0")
        editor.sees(r"^- line 3\n(?s:.*)^- line 9\n(?s:.*)^- line 20\n")
        for turn, number in enumerate(order):
            editor.type("gg5Otop<Esc>" if turn == 1 else "")
            editor.type(f"/^line {number}$<CR>do.")
            editor.sees_no(rf"line {number}\n")
            editor.settle()
        assert editor.lines == wanted

    editor.command("Fanlane review B")
    editor.sees(r"overlaps an accepted hunk of lane A.*\n- x\n- y\n.*your lines.*lane B\n\+ rival 20")
    editor.type("do")
    key = editor.sees(r"(\d)  Take the lane's side")[1]
    assert editor.eval("getbufline('a.txt', 1, '$')") == wanted
    editor.type(key)
    editor.has_lines([*wanted[:-12], "rival 20", *wanted[-10:]])


def test_a_keystroke_that_races_an_accept_never_misplaces_it(neovim, user):
    user.commit({"a.txt": NUMBERS})
    user.run("sed -i -e 3s/line/three/ -e 9s/line/nine/ -e 20s/line/twenty/ -e 25s/line/late/ a.txt")
    editor = reviewing(neovim, "a.txt", size=(120, 60))

    editor.race("a.txt", "ggOfirst<Esc>")
    editor.type("do")
    editor.has_lines(["first", *changed(_3="three 3")])
    assert editor.lua("return _G.has_raced")

    editor.type("10GdoggOsecond<Esc>")
    editor.has_lines(["second", "first", *changed(_3="three 3", _9="nine 9")])

    # Neovim's own code action, asked for before the keystroke and run after it.
    editor.lua("vim.ui.select = function(items, _, choose) _G.later = function() choose(items[1]) end end")
    editor.type("22Ggra")
    editor.until(lambda: editor.lua("return _G.later ~= nil"))
    editor.type("ggOthird<Esc>:lua later()<CR>")
    accepted = ["third", "second", "first", *changed(_3="three 3", _9="nine 9", _20="twenty 20")]
    editor.has_lines(accepted)

    editor.settle()
    editor.race("a.txt", "28GA!<Esc>")
    editor.type("28Gdo")
    editor.sees("Nothing was written")
    editor.type("q")
    assert editor.lines == [line.replace("line 25", "line 25!") for line in accepted]


def test_odd_characters_do_not_shift_lines(neovim, user):
    odd = ["😀 emoji", "form\ffeed", "line\u2028separator"]
    user.commit({"a.txt": "\n".join([*odd, "keep", "old", "keep too", "last", ""])})
    user.run("sed -i s/old/né😀/ a.txt")
    editor = reviewing(neovim, "a.txt")

    editor.type("3Goc<Esc>2Gob<Esc>1Goa<Esc>Gccend<Esc>")
    editor.sees(r"^- old\n\+ né😀\n  keep too\n  end")
    editor.type("8Gdo")
    wanted = [odd[0], "a", odd[1], "b", odd[2], "c", "keep", "né😀", "keep too", "end"]
    editor.has_lines(wanted)
    editor.save()
    assert user.read("a.txt") == "\n".join([*wanted, ""])


def test_a_file_is_not_decided_for_all_lanes_when_one_is_named(neovim, user):
    user.commit({"a.txt": NUMBERS})
    user.run("sed -i 3s/line/first/ a.txt", "sed -i 9s/line/second/ a.txt")
    editor = reviewing(neovim, "a.txt")

    editor.command("Fanlane reject B file")
    editor.sees("`file` takes no run or lane")
    assert [hunk["state"] for hunk in user.hunks()] == ["pending"] * 2
    editor.command("Fanlane reject file")
    editor.until(lambda: [hunk["state"] for hunk in user.hunks()] == ["rejected"] * 2, "both are rejected")


def test_nothing_is_hidden_in_a_drawing_and_a_lanes_diff_follows_its_shell(neovim, user):
    user.commit({"a.txt": "x = 1\n"})
    user.run(r"printf 'x = 2%2100s; hidden()\nis\342\200\213admin\n' '' > a.txt")
    editor = reviewing(neovim, "a.txt")
    editor.sees(r"^\+ x = 2\[… 2,100 blanks …\]; hidden\(\)\n\+ is\\u200badmin\n  \\ Has invisible characters")

    editor.command("Fanlane diff A")
    editor.sees(r"^\+is\\u200badmin")
    in_a_shell(user, "A", "echo later > a.txt")
    editor.sees(r"^\+later")


def test_of_very_many_hunks_those_in_sight_are_drawn(neovim, user):
    user.commit({"a.txt": "".join(f"old {number}\nkept\n" for number in range(1000))})
    user.run("sed -i s/old/new/ a.txt")
    editor = reviewing(neovim, "a.txt")
    editor.type("Otyped<Esc>1998Gzz")
    editor.sees(r"do accept.*\n~ oldnew 998")
    assert (
        editor.lua(
            "return #vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_create_namespace(...), 0, -1, {})", "fanlane.inline"
        )
        < 1000
    )
    editor.type("do")
    editor.until(lambda: editor.lines[1997] == "new 998")
