"""Changes to whole files, and to files that are out of sight."""

from tests.editors.neovim.neovim import STAYING
from tests.support.user import NUMBERS, tree

PNG = b"\x89PNG\r\n\x1a\n\0\0"


def test_whole_files_are_reviewed_as_themselves(neovim, user):
    user.commit({"gone.txt": "doomed\n", "keep.txt": "kept\n", "old.txt": NUMBERS})
    user.run(
        r"printf '\211PNG\r\n\032\n\0\0' > a.png; echo one > b.txt; rm gone.txt; mv old.txt z.txt", "echo 2 > b.txt"
    )
    editor = neovim("keep.txt")
    editor.command("Fanlane review")
    editor.choose("Review all lanes")

    editor.sees(r"new file, 10 B.*do accept")
    editor.type("do")
    editor.sees(r"‹ 1/2 ›.*\n\+ one")
    editor.type("dc")
    editor.sees(r"‹ 2/2 ›.*\n\+ 2")
    editor.type("]h")
    editor.sees(r"deleted file.*\n- doomed")
    editor.type("dx")
    editor.sees("renamed from old.txt")
    editor.type("do")
    editor.sees(r"‹ 2/2 ›.*\n\+ 2")
    editor.type(".")
    editor.until(lambda: (user.project / "b.txt").exists())

    assert {name: entry[1] for name, entry in tree(user.project).items()} == {
        "a.png": PNG,
        "b.txt": b"2\n",
        "gone.txt": b"doomed\n",
        "keep.txt": b"kept\n",
        "z.txt": NUMBERS.encode(),
    }


def test_accepting_a_lane_keeps_unsaved_work_and_announces_hidden_buffers(neovim, user):
    user.commit({"old.txt": NUMBERS, "gone.txt": "x\n", "closed.txt": "a", "hidden.txt": "a\n", "shown.txt": "a\n"})
    user.run(
        r"mkdir new; echo n > new/n.txt; : > empty; printf '\211PNG\r\n\032\n\0\0' > p.png; rm gone.txt;"
        "mv old.txt renamed.txt; sed -i s/a/b/ closed.txt hidden.txt shown.txt"
    )
    editor = neovim("hidden.txt")
    editor.type(":silent edit old.txt<CR>Otyped<Esc>:silent edit shown.txt | silent split gone.txt<CR>")

    editor.command("Fanlane accept A")
    editor.sees("y go ahead")
    editor.type("y")

    editor.sees("Unsaved in hidden buffers: hidden.txt, renamed.txt")
    assert user.read("renamed.txt") == NUMBERS
    assert editor.eval("[winlayout()[0], bufexists('gone.txt')]") == ["col", 0]
    editor.command("silent edit closed.txt | silent write")
    editor.save()
    assert {name: entry[1] for name, entry in tree(user.project).items() if entry} == {
        "closed.txt": b"b",
        "empty": b"",
        "hidden.txt": b"b\n",
        "new/n.txt": b"n\n",
        "p.png": PNG,
        "renamed.txt": b"typed\n" + NUMBERS.encode(),
        "shown.txt": b"b\n",
    }


def test_reopening_writes_nothing_and_checks_the_hunks_again(neovim, user):
    user.commit(dict.fromkeys(("a.txt", "b.txt", "c.txt"), NUMBERS))
    user.run("sed -i -e 3s/line/three/ a.txt b.txt c.txt; sed -i 9s/line/nine/ a.txt")
    editor = neovim("a.txt")
    editor.command("Fanlane review")
    editor.sees("do accept")
    editor.type("do")
    editor.sees_no(r"^- line 3")
    editor.save()
    editor.quit()
    user.sh("git checkout -qb other; sed -i 3s/line/mine/ b.txt; rm c.txt")
    before = tree(user.project, with_git=True)

    editor = neovim("a.txt")
    editor.command("Fanlane quickfix")

    editor.sees(r"^a\.txt\|9\|.*\nb\.txt\|3\|.*changed since the snapshot.*\nc\.txt\|1\|.*deleted")
    editor.type("G<CR>")
    editor.command("Fanlane prev")
    editor.sees(r"^- mine 3\n.*your lines.*\n\+ three 3")
    editor.quit()
    assert tree(user.project, with_git=True) == before


def test_a_project_and_a_file_reached_through_links(neovim, user):
    user.write({"src/a.txt": "one\ntwo\n", "b.txt": "one\ntwo\n"})
    user.sh('ln -s ../b.txt src/alias; ln -s "$PWD" ../shortcut')
    user.commit({})
    user.run("sed -i s/two/2/ src/a.txt b.txt")
    editor = neovim(user.home / "shortcut/src/a.txt", cwd=user.home, settings=[STAYING])

    editor.command("Fanlane review")
    editor.sees(r"do accept.*\n- two\n\+ 2")
    editor.type("do")
    editor.has_lines(["one", "2"])
    editor.command("edit %:h/alias")
    editor.sees(r"^\+ 2")
    editor.type("2Gdo")
    editor.has_lines(["one", "2"])
    editor.save()

    assert (user.read("src/a.txt"), user.read("b.txt")) == ("one\n2\n", "one\n2\n")
    assert (user.project / "src/alias").is_symlink()
