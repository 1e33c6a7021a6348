"""A lane's files, with where each hunk is in its version."""

from tests.support.user import NUMBERS


async def test_a_hunk_has_lines_only_where_the_diff_shows_all_that_it_does(user, open_editor):
    user.commit({"edited": NUMBERS, "dos": "a\nb\nc\n", "old": NUMBERS.upper(), "mine": "committed\n"})
    user.write({"mine": "uncommitted\n"})
    editor = await open_editor(plugin=True)
    edit = r"sed -i -e 's/^line 2$/two\nmore/' -e 5d -e 's/^line 9$/nine/' edited"
    await editor.reviewing(
        rf"git checkout -q mine; {edit}; sed -i 's/b/B/; s/$/\r/' dos; mv old new; echo last >> new;"
        "mkdir out; for n in $(seq 600); do echo $n > out/$n; done",
        f"{edit}; echo other > added",
    )
    await editor.do("reject", hunks=[user.hunk("nine")["id"]])
    editor.open("edited", NUMBERS.replace("line 2\n", "typed\n"))

    changes = await editor.do("changes", lane="A")
    hunks = {file["path"]: file["hunks"] for file in changes["files"]}
    lines = {path: {(hunk["start"], hunk["end"]) for hunk in each} for path, each in hunks.items() if each}
    assert lines == {"edited": {(1, 3), (5, 5), (8, 9)}, "dos": {(None, None), (1, 2)}, "new": {(None, None)}}
    assert [(hunk["state"], "conflict" in hunk["warning"]) for hunk in hunks["edited"]] == [
        ("conflict", True),
        ("pending", False),
        ("rejected", False),
    ]
    assert (len(hunks["new"]), len(hunks), changes["more_files"]) == (2, 500, 104)

    between = (await editor.do("changes", lane="B", against="A"))["files"]
    assert {file["path"]: file["change"] for file in between if "/" not in file["path"]}.items() >= {
        ("dos", "modified"),
        ("new", "deleted"),
    }
    assert not [file for file in between if file["hunks"] or file["path"] == "edited"]
