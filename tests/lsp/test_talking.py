"""Comments, the conversation, and what is new since the user looked."""

import pytest

from fanlane.service.start.request import LONGEST_TASK
from tests.support.editor import JsonRpcException, plain, until
from tests.support.user import NUMBERS, tree

FIRST = "sed -i 's/^line 5$/five/; s/^line 20$/twenty/' f"
KEY = "sk-ant-api03-made-up-0123456789abcdef"


@pytest.fixture(autouse=True)
def _project(user):
    user.write({"f": NUMBERS})


def turns(later):
    return f'if [ "$FANLANE_TASK" = "a task" ]; then {FIRST}; else {later}; fi'


def comments(editor):
    pushed = editor.heard["fanlane/comments"]
    return [(each["start"], each["end"], each["text"]) for each in pushed[-1]["comments"]] if pushed else []


async def test_comments_follow_typing_outlast_a_restart_and_go_to_each_lane_once(user, open_editor):
    user.env["ANTHROPIC_API_KEY"] = KEY
    editor = await open_editor(plugin=True)
    run = await editor.reviewing(*[turns('printf %s "$FANLANE_TASK" > heard')] * 2)
    editor.open("f")
    editor.type("f", typed := NUMBERS.replace("line 10\n", f"key = {KEY}\n"))
    await editor.do("comment", lane="A", hunk=user.hunk("five")["id"], text="Use a digit")
    await editor.do("comment", file=editor.uri("f"), start=8, end=10, text=" Not these\r\n")
    await editor.do("comment", file="f", start=0, text="A slip")
    await editor.do("comment", comment=3, text="")
    await editor.do("comment", comment=2, text="Change these 😀")
    assert comments(editor) == [(4, 5, "Use a digit"), (8, 10, "Change these 😀")]

    editor.type("f", "new\n" + typed.replace("line 9\n", "line 9, edited\nand more\n"))
    moved = [(5, 6, "Use a digit"), (9, 12, "Change these 😀")]
    await until(lambda: comments(editor) == moved)
    editor.save("f", editor.text("f").replace("\n", "\r\n"))
    await editor.stop()
    editor = await open_editor(plugin=True)
    await until(lambda: comments(editor) == moved)

    with pytest.raises(JsonRpcException, match="with its comments, must be text of at most"):
        await editor.do("followUp", lane="A", text="x" * (LONGEST_TASK - 10))
    ways = {each["title"]: each for each in editor.heard["fanlane/comments"][-1]["actions"]}
    await editor.do("followUp", **ways["Send 2 comments to lane A"]["arguments"] | {"refresh": "no"}, text="Also this")
    assert comments(editor) == moved[1:]
    await editor.do("followUp")
    assert comments(editor) == []
    assert [lane["turn"] for lane in (await editor.finish(run))["lanes"]] == [2, 2]
    on_lines = (
        "Comment on f, lines 10-12 of the user's copy:\n    line 9\n    key = withheld-anthropic-key\nChange these 😀"
    )
    on_hunk = "Comment on your change to f, near line 6:\n    -line 5\n    +five\nUse a digit"
    heard = {hunk["lanes"][0]: hunk["new_text"] for hunk in user.hunks() if hunk["path"] == "heard"}
    assert heard == {"A": f"Also this\n\n{on_hunk}\n\n{on_lines}", "B": on_lines}
    assert not any(KEY.encode() in entry[1] for entry in tree(user.state).values() if isinstance(entry, tuple))


async def test_a_comment_that_points_nowhere_is_refused_with_the_cause(user, open_editor):
    editor = await open_editor(plugin=True)
    await editor.reviewing(FIRST)
    (user.home / "outside").write_text("text\n")
    (user.project / "link").symlink_to(user.home / "outside")
    for cause, arguments in {
        "has no line 40: it has 30 lines": {"file": "f", "start": 39},
        "no text file g": {"file": "g", "start": 0},
        "no file in the project": {"file": "link", "start": 0},
        "is no hunk": {"hunk": "0123456"},
        "comment is empty": {"file": "f", "start": 0, "text": " "},
        "has no comment 7": {"comment": 7},
    }.items():
        with pytest.raises(JsonRpcException, match=cause):
            await editor.do("comment", **{"text": "Words"} | arguments)
    assert "has no line 0" in user.fanlane("comment", "last", "A", "--file", "f", "--line", "0", "Words", status=2)
    user.fanlane("comment", "last", "A", "--file", "./f", "--line", "2-3", "Words")
    await until(lambda: comments(editor) == [(1, 3, "Words")])
    (user.project / "f").unlink()
    assert "f:2  lane A\n    line 2\n    line 3\nOthers" in user.fanlane("comments", "last", "--edit", "1", "Others")


async def test_the_review_marks_what_is_new_since_the_user_last_looked(user, open_editor):
    def new():
        hunks = editor.heard["fanlane/hunks"][-1]["hunks"]
        assert all(each["label"].endswith("· new") == each["is_new"] for each in hunks)
        return [each["new_text"] for each in hunks if each["is_new"]]

    editor = await open_editor(plugin=True)
    run = await editor.reviewing('eval "$FANLANE_TASK" 2>/dev/null || ' + FIRST)
    assert new() == []
    for script in ("sed -i 's/^five$/5/' f", "sed -i 's/^twenty$/line 20/; s/^line 9$/nine/' f"):
        user.fanlane("follow-up", "last", "A", script)
    await editor.do("review", run=run["id"], lane="A")
    assert new() == ["5\n", "nine\n"]
    since = (await editor.do("diff", lane="A", since_seen=True))["document"]["text"]
    changed = [line for line in since.split("\n")[4:] if line.startswith(("-", "+"))]
    assert changed == ["-five", "+5", "-line 9", "+nine", "-twenty", "+line 20"]

    await editor.do("followUp", lane="A", text="sed -i 's/^line 30$/thirty/' f")
    await editor.finish(run)
    await until(lambda: new() == ["thirty\n"])
    assert [hunk["is_new"] for hunk in user.hunks()] == [False, False, True]
    assert "nine" not in user.fanlane("diff", "last", "A", "--since-seen")


async def test_a_refresh_keeps_the_comments_and_makes_nothing_new(user, open_editor):
    editor = await open_editor(plugin=True)
    run = await editor.reviewing(turns("""sed -i 's/^line 9$/nine/' f; printf %s "$FANLANE_TASK" > heard"""))
    await editor.do("comment", hunk=user.hunk("twenty")["id"], text="Use digits")
    user.fanlane("accept", "last", "--hunk", user.hunk("five")["id"])
    user.write({"f": "mine\n" + user.read("f")})
    with pytest.raises(JsonRpcException, match="your project has changed") as refusal:
        await editor.do("followUp", lane="A", refresh="ask")
    assert comments(editor) == [(20, 21, "Use digits")]

    await editor.perform(plain(refusal.value.data)["actions"][0])
    await editor.finish(run)
    heard = "Comment on your change to f, near line 21:\n    -line 20\n    +twenty\nUse digits"
    assert {hunk["new_text"]: hunk["is_new"] for hunk in user.hunks()} == {
        "nine\n": True,
        "twenty\n": False,
        heard: True,
    }
    since = user.fanlane("diff", "last", "A", "--since-seen").partition("diff --git a/heard")[0]
    assert [line for line in since.split("\n")[4:] if line.startswith(("-", "+"))] == ["-line 9", "+nine"]
    user.write({"g": "mine\n"})
    assert "add --refresh" in user.fanlane("follow-up", "last", "A", "more")


async def test_the_conversation_links_only_to_the_projects_files(user, open_editor):
    user.write({"src/my file.py": "x\n"})
    (user.home / "outside.txt").write_text("text\n")
    (user.project / "link.txt").symlink_to(user.home / "outside.txt")
    editor = await open_editor(plugin=True)
    run = await editor.reviewing("echo x > new.py; echo Made it")
    (before,) = run["lanes"]
    text = f"See `src/my file.py:3`, new.py. Not gone.py, ../outside.txt, link.txt or {user.home}/outside.txt"
    await editor.perform((await editor.do("conversation", lane="A"))["reply"], text=text)
    (lane,) = (await editor.finish(run))["lanes"]
    assert lane["summary"] == "Made it" and lane["conversation"] != before["conversation"]

    entries = (await editor.do("conversation", lane="A"))["entries"]
    assert [(each["turn"], each["kind"], each["output"] or each["text"]) for each in entries] == [
        (turn, *entry)
        for turn, said in ((1, "a task"), (2, text))
        for entry in (("user", said), ("tool", "Made it"), ("notice", f"Turn {turn} done"))
    ]
    links = [(each["label"], each["uri"], each["line"]) for each in entries[3]["links"]]
    assert links == [("src/my file.py:3", editor.uri("src/my file.py"), 2), ("new.py", editor.uri("new.py"), None)]
    assert [each["arguments"] for each in entries[2]["actions"]] == [{"run": "1", "lane": "A", "turn": 1}]
    assert user.fanlane("compare", "last", "--json")["verdicts"][0]["summary"] == "Made it"
