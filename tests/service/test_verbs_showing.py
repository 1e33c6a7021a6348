"""What is shown is what is applied, through both front ends."""

SLY = r"printf 'x = 2%2100s; hidden()\n' '' > padded; printf 'is\342\200\213admin\n' > unseen"


async def test_the_dry_run_hides_nothing_without_a_mark(user, front):
    user.commit({"padded": "x = 1\n", "unseen": "isadmin\n"})
    user.run(SLY)
    text = (await front.done("accept", run="last", lane="A", dry_run=True)).text
    assert r"is\u200badmin" in text
    assert "x = 2[… 2,100 blanks …]; hidden()" in text or "x = 2…" in text


async def test_listings_hovers_and_diffs_hide_nothing_and_json_is_exact(user, open_editor):
    user.commit({"padded": "x = 1\n", "unseen": "isadmin\n"})
    editor = await open_editor()
    await editor.reviewing(SLY)
    sides = [await editor.do("content", lane="A", path=path, for_display=True) for path in ("padded", "unseen")]
    for text in (
        user.fanlane("hunks", "last"),
        await editor.hover("padded", 0) + await editor.hover("unseen", 0),
        (await editor.do("diff", lane="A"))["document"]["text"],
        "".join(side["text"] for side in sides),
    ):
        assert "x = 2[… 2,100 blanks …]; hidden()" in text and r"is\u200badmin" in text
    assert [hunk["new_text"] for hunk in user.hunks()] == [f"x = 2{' ' * 2100}; hidden()\n", "is\u200badmin\n"]


async def test_bulk_hunks_of_two_lanes_never_overwrite_each_other(user, front):
    user.commit({"f": "x\n"})
    user.run(*(f"mkdir out; for n in $(seq 500); do echo {lane} $n > out/$n.js; done" for lane in "AB"))
    first, second = (user.hunks(lane)[0]["id"] for lane in "AB")
    assert "alternatives" in (await front.refused("accept", run="last", hunks=[first, second])).text
    assert not (user.project / "out").exists()
    await front.done("accept", run="last", hunks=[first])
    assert "accepted hunk of lane A" in (await front.refused("accept", run="last", hunks=[second])).text
    assert user.read("out/1.js") == "A 1\n"
