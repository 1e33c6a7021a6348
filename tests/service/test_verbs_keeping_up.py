"""Refresh, rewind, combine and the live diff."""

from tests.support.front_ends import Terminal, Window
from tests.support.user import NUMBERS, eventually

COMMIT = "git add -A; git -c user.name=u -c user.email=u@example.test commit -qm"
FIVE, TWENTY = "sed -i 's/^line 5$/five/' f", "sed -i 's/^line 20$/twenty/' f"


def start(user, *first_turns, options=()):
    """Each follow-up is a shell command."""
    later = 'eval "$FANLANE_TASK"'
    return user.run(
        *(f'if [ "$FANLANE_TASK" = "a task" ]; then {it}; else {later}; fi' for it in first_turns), options=options
    )


def offered(user, *lane):
    return [(hunk["path"], (hunk["new_text"] or "").strip(), hunk["state"]) for hunk in user.hunks(*lane)]


def seen_by(user, lane, command):
    user.fanlane("follow-up", "last", lane, command)
    lines = user.fanlane("log", "last", lane).rpartition("\n> ")[2].split("\n")
    return "".join(f"{line[4:]}\n" for line in lines if line.startswith("  | "))


def verdicts(user):
    return [lane["check"] and lane["check"]["state"] for lane in user.status("--wait")["lanes"]]


def test_a_refresh_keeps_the_lanes_work_and_the_users_decisions(user):
    user.commit({"f": NUMBERS, ".gitignore": "node_modules/\n*.log\n"})
    user.write({"node_modules/old/index.js": "1\n"})
    edit = "sed -i 's/^line \\(5\\|10\\|15\\|20\\)$/same/; s/^line 25$/last/' f"
    start(user, f"{edit}; mkdir node_modules/new; echo 2 > node_modules/new/index.js; echo x > a.log; git add -f a.log")
    five, ten, fifteen, *_ = (hunk["id"] for hunk in user.hunks() if hunk["path"] == "f")
    user.fanlane("accept", "last", "--hunk", five)
    user.fanlane("reject", "last", "--hunk", fifteen)
    user.sh(f"sed -i 's/^same$/reworded/; 1i top' f; git mv f g; git checkout -qb next; {COMMIT} later; git mv g f")
    user.fanlane("accept", "last", "--hunk", ten)

    assert "Moved lane A" in user.fanlane("refresh", "last")
    left = [("a.log", "x", "pending"), ("f", "same", "rejected"), ("f", "same", "pending"), ("f", "last", "pending")]
    assert offered(user) == left
    looking = "git log -1 --format=%s%d; cat node_modules/*/index.js; sed -n '1p;6p' f"
    assert seen_by(user, "A", looking) == "later (HEAD -> next)\n2\n1\ntop\nreworded\n"
    assert offered(user) == left
    assert "nothing to refresh" in user.fanlane("refresh", "last")

    assert "Refresh it again" in user.fanlane("undo") and "line 10" in user.read("f")
    assert "4 hunks neither saved" in user.fanlane("discard", "last", status=1)
    user.fanlane("refresh", "last")
    assert offered(user) == [left[0], ("f", "same", "pending"), *left[1:]]


async def test_conflict_markers_reach_the_agent_and_nothing_else(user, front):
    user.commit({"f": NUMBERS, "image": b"\0a"})
    start(user, f"{FIVE}; {TWENTY}; printf '\\0b' > image", options=("--check", "true"))
    user.sh("sed -i 's/^line 5$/mine/' f; printf '\\0c' > image")
    assert "conflict with your newer work in f" in (await front.done("refresh", run="last", lane="A")).text

    assert offered(user) == [("f", "five", "conflict"), ("f", "twenty", "pending"), ("image", "", "conflict")]
    assert (verdicts(user), user.fanlane("compare", "last", "--json")["pick"]) == (["error"], None)
    await front.refused("accept", run="last", lane="A")
    assert "would undo it" in (await front.refused("branch", run="last", lane="A", name="b")).text
    assert "<<<" not in user.fanlane("diff", "last", "A")
    assert (
        seen_by(user, "A", "sed -n 5,11p f")
        == "<<<<<<< lane\nfive\n||||||| before\nline 5\n=======\nmine\n>>>>>>> project\n"
    )
    assert verdicts(user) == ["error"]

    user.fanlane("follow-up", "last", "A", "sed -i '5,10d; 11c both' f; printf '\\0c' > image")
    assert offered(user) == [("f", "both", "pending"), ("f", "twenty", "pending")]
    assert user.fanlane("compare", "last", "--json")["pick"] == "A"


def test_conflicts_that_the_user_settles_in_review_leave_the_lane_at_the_next_refresh(user):
    user.commit({"f": NUMBERS, "g": "old\n"})
    start(user, f"{FIVE}; {TWENTY}; echo lane > g")
    user.sh("sed -i 's/^line 5$/mine/' f; echo mine > g")
    user.fanlane("refresh", "last")
    user.fanlane("reject", "last", "--hunk", user.hunk("five")["id"])
    user.fanlane("refresh", "last")
    assert offered(user) == [("f", "twenty", "pending"), ("g", "lane", "conflict")]
    user.fanlane("accept", "last", "--file", "g", "--theirs")
    assert "conflict" not in user.fanlane("refresh", "last")
    assert seen_by(user, "A", "sed -n 5p f; cat g") == "mine\nlane\n"


def test_other_lanes_stay_behind_and_are_judged_on_the_new_base_even_while_they_work(user):
    user.commit({"f": NUMBERS, "wanted": "five\n"})
    waiting = f"{TWENTY}; until [ -e ~/go ]; do sleep 0.1; done"
    start(user, FIVE, "sed -i 's/^line 9$/nine/' f", waiting, options=("--check", "grep -qf wanted f", "--detach"))
    user.wait_for(lambda lanes: [lane["state"] for lane in lanes] == ["done", "done", "running"])
    user.sh(f"sed -i '1i top' f; sed -i 's/^line 9$/mine/' f; echo twenty > wanted; {COMMIT} later")
    assert "still running" in user.fanlane("refresh", "last", "C", status=1)
    assert "Lane C is busy" in user.fanlane("refresh", "last", "A")
    (user.state / "runs/1/lanes/C/home/go").touch()

    assert verdicts(user) == ["failed", "failed", "passed"]
    assert offered(user) == [("f", "five", "pending"), ("f", "nine", "conflict"), ("f", "twenty", "pending")]
    assert user.fanlane("compare", "last", "--json")["pick"] == "C"
    user.fanlane("gc")
    assert seen_by(user, "B", "head -1 f; echo more >> f") == "line 1\n"
    assert offered(user, "B") == [("f", "nine", "conflict"), ("f", "more", "pending")]

    user.fanlane("reject", "last", "--hunk", user.hunk("nine")["id"])
    assert "conflict" not in user.fanlane("refresh", "last", "B").partition("Run 1")[0]
    assert seen_by(user, "B", "sed -n '1p;10p;$p' f") == "top\nmine\nmore\n"


async def test_a_refresh_from_an_editor_has_unsaved_text_and_runs_the_setup_again(user, open_editor):
    user.commit({"f": NUMBERS, "g": "old\n", ".gitignore": "made\n"})
    start(user, FIVE, options=("--setup", "cp g made"))
    editor = await open_editor(plugin=True)
    editor.open("g")
    editor.type("g", "unsaved\n")
    await editor.do("refresh", run="last")
    assert seen_by(user, "A", "cat g made") == editor.text("g") * 2
    assert offered(user) == [("f", "five", "pending")]


def test_a_patch_follows_a_rename_and_a_direct_lane_is_refused(user):
    user.commit({"f": NUMBERS})
    user.sh(f"{FIVE}; git diff > ../p.patch; git checkout -q f")
    user.fanlane("import", "../p.patch")
    user.sh("git mv f g")
    user.fanlane("refresh", "last")
    assert offered(user) == [("g", "five", "pending")]
    assert "came from a patch" in user.fanlane("rewind", "last", "A", 1, status=1)
    user.run("true", options=("--direct",))
    assert "nothing to refresh" in user.fanlane("refresh", "last", status=1)


async def test_a_rewind_brings_back_files_home_and_verdict_and_can_be_taken_back(user, front):
    user.commit({"f": NUMBERS, ".gitignore": "*.log\n"})
    start(user, f"{FIVE}; echo 1 > ~/heard", options=("--check", "! grep twenty f"))
    assert not (user.state / "runs/1/lanes/A/turns").exists()
    user.fanlane("follow-up", "last", "A", f"{TWENTY}; echo 2 >> ~/heard; touch a.log")
    assert "no turn 7" in (await front.refused("rewind", run="last", lane="A", turn=7)).text
    assert "already" in (await front.refused("rewind", run="last", lane="A", turn=2)).text

    back = await front.done("rewind", run="last", lane="A", turn=1)
    assert (verdicts(user), offered(user)) == (["passed"], [("f", "five", "pending")])
    assert seen_by(user, "A", "cat ~/heard; ls") == "1\nf\n"
    assert (await back.take("get that back")).is_done
    assert (verdicts(user), len(offered(user))) == (["failed"], 2)
    assert seen_by(user, "A", "cat ~/heard; ls") == "1\n2\na.log\nf\n"


def test_a_rewind_gets_back_what_a_refresh_cannot_bring_along(user):
    user.commit({"f": NUMBERS, "g": "x\n"})
    start(user, f"echo aside > g; git stash -q; {FIVE}")
    user.sh("sed -i '1i top' f")
    assert "fanlane rewind 1 A 1" in user.fanlane("refresh", "last")
    assert "left in its turn 1, in stash@{0} (g)" in user.fanlane("discard", "last", status=1)
    assert "saved as turn 2" in user.fanlane("rewind", "last", "A", 1)
    assert seen_by(user, "A", "git stash pop -q; head -1 f") == "line 1\n"
    assert offered(user) == [("f", "five", "pending"), ("g", "aside", "pending")]
    user.sh(f"rm -r {user.state}/runs/1/lanes/A/turns/1")  # An earlier release saved none.
    assert "earlier release" in user.fanlane("rewind", "last", "A", 1, status=1)


async def test_the_diff_of_a_working_lane_is_live_and_cannot_be_accepted(user, open_editor):
    user.commit({"f": "x\n"})
    user.write({".env": "TOKEN=mine\n"})
    wait = "until [ -e ~/go ]; do sleep 0.1; done"
    start(
        user,
        f"echo first > f; echo guess > .env; mkfifo p; ln -s /etc/passwd l; {wait}; echo second > f; sleep 600",
        options=("--detach",),
    )
    shown = eventually(lambda: (text := user.fanlane("diff", "last", "A")).count("+++") == 2 and text)
    assert "+first" in shown and "+/etc/passwd" in shown and "root:" not in shown and "guess" not in shown
    assert "can be read now" in user.fanlane("accept", "last", "A", "--file", "f", status=1)

    editor, named = await open_editor(plugin=True), {"run": "last", "lane": "A"}
    changes = await editor.do("changes", **named)
    assert (changes["live"], [(it["path"], it["hunks"]) for it in changes["files"]]) == (True, [("f", []), ("l", [])])
    revision = (await editor.do("diff", **named))["document"]["source"]["revision"]
    (user.state / "runs/1/lanes/A/home/go").touch()
    eventually(lambda: "+second" in user.fanlane("diff", "last", "A") and user.status()["revision"] > revision)
    assert (await editor.do("content", **named, path="f"))["text"] == "second\n"
    user.fanlane("cancel", "last")
    assert not (await editor.do("changes", **named))["live"]


async def test_a_follow_up_offers_a_refresh_only_for_what_the_lane_lacks(user, open_editor):
    user.commit({"f": NUMBERS})
    start(user, f"{FIVE}; {TWENTY}")
    user.fanlane("accept", "last", "--hunk", user.hunk("five")["id"])
    window, asked = Window(await open_editor(plugin=True)), {"run": "1", "lane": "A", "refresh": "ask"}
    await window.done("followUp", **asked, text="true")
    user.status("--wait")
    user.write({"g": "mine\n"})
    refusal = await window.refused("followUp", **asked, text="cp g h")
    assert list(refusal.ways) == ["refresh first", "send it without refreshing"]
    assert (await refusal.take("refresh first")).is_done
    user.status("--wait")
    assert offered(user) == [("f", "twenty", "pending"), ("h", "mine", "pending")]
    turns = await window.perform(await window.offered("rewind", run="1", lane="A"))
    assert list(turns.ways) == ["turn 2: true", "turn 1: a task"]


async def test_a_combined_lane_reads_the_others_and_is_no_second_vote_for_them(user, front):
    user.commit({"f": NUMBERS})
    start(user, f"{FIVE}; echo Spelled it", "printf '\\0b' > b; echo Made b", options=("--check", "true"))

    async def combine(text):
        if isinstance(front, Terminal):
            return await front.type(["combine", "last", "A", "B", text])
        asked = await front.editor.perform(await front.offered("combine", run="last"), lanes=["A", "B"])
        return await front.perform(asked["actions"][0], text=text)

    assert (await combine('cat "$FANLANE_LANES/B.md"; ! touch "$FANLANE_LANES/x"')).is_done
    assert verdicts(user) == ["passed"] * 3
    assert all(text in user.fanlane("log", "last", "C") for text in ("Made b", "| passed"))
    compared = user.fanlane("compare", "last", "--json")
    assert (compared["same"], compared["pick"]) == ([["A", "C"]], None)
    assert "Nothing to accept" in user.fanlane("accept", "last", "--agreed")

    await combine('git apply "$FANLANE_LANES/B.patch"')
    user.status("--wait")
    assert [hunk["path"] for hunk in user.hunks("D")] == ["b", "f"]
    for words in (["A", "a", "go"], ["A", "B"]):
        user.fanlane("combine", "last", *words, status=2)
