"""What the user attaches reaches the lanes, and is no part of their work."""

import base64

import pytest

from tests.support.editor import JsonRpcException

KEY = "sk-ant-api03-made-up-0123456789abcdef"
READ = (
    'cd "$FANLANE_ATTACHMENTS"; grep -r . . | sort > "$OLDPWD/seen"; touch x || echo "$FANLANE_TASK" >> "$OLDPWD/seen"'
)


def seen(user, lane="A"):
    (hunk,) = user.hunks(lane)
    return hunk["new_text"]


async def test_each_attachment_is_readable_under_its_name_without_the_users_key(user, front):
    user.commit({"f": "x\n", "a/log é.txt": "one\n"})
    user.write({"../log é.txt": f"two {KEY}\n"})
    await front.done("run", task="a task", commands=[READ], attach=["a/log é.txt", "~/log é.txt"])
    user.status("--wait")
    assert seen(user) == "./log é-2.txt:two withheld-anthropic-key\n./log é.txt:one\na task\n"
    assert "log é-2.txt, log é.txt: read-only" in user.fanlane("authority", "last", "A")

    user.write({"a/log é.txt": "three\n"})
    user.fanlane("fork", "last", "A", "again")
    await front.done("followUp", run="last", lane="B", text="later", attach=["a/log é.txt"])
    user.status("--wait")
    assert seen(user, "B") == "./log é-2.txt:two withheld-anthropic-key\n./log é.txt:three\nlater\n"


def test_a_follow_ups_files_come_with_its_turn_and_go_with_a_drop_or_a_rewind(user):
    def send(word, name="log"):
        user.write({f"../{name}": f"{word}\n"})
        user.fanlane("follow-up", "last", "A", word, "--attach", f"../{name}", "--detach")

    user.commit({"f": "x\n"})
    user.write({"../log": "first\n"})
    lane = 'cat "$FANLANE_ATTACHMENTS"/* >> seen; [ "$FANLANE_TASK" != "a task" ] || sleep 600'
    user.run(lane, options=("--attach", "../log", "--detach"))
    user.wait_for(lambda lanes: lanes[0]["added"])
    send("dropped", "private")
    user.fanlane("follow-up", "last", "A", "--drop")
    send("held")
    user.fanlane("cancel", "last")
    user.fanlane("follow-up", "last", "A", "with no file")
    user.fanlane("follow-up", "last", "A", "--held-back")
    assert seen(user) == "first\nfirst\nheld\n"
    user.fanlane("rewind", "last", "A", "2")
    user.fanlane("follow-up", "last", "A", "again")
    assert seen(user) == "first\nfirst\nfirst\n"


def test_a_plan_is_kept_and_its_attachments_outlast_their_files(user):
    user.commit({"f": "x\n"})
    user.write({"../log": "boom\n"})
    user.run('cat "$FANLANE_ATTACHMENTS/log" | tee seen', options=("--plan", "--attach", "../log"))
    assert "only planned" in user.fanlane("check", "last", "--lanes", "--check", "true", status=1)
    assert "Lane A has a plan" in user.fanlane("discard", "last", status=1)
    (user.home / "log").unlink()
    user.fanlane("implement", "last", "A")
    user.fanlane("discard", "1", "--yes")
    user.fanlane("again", "last")
    assert seen(user) == "boom\n"


@pytest.fixture(autouse=True)
def key(user):
    user.env["ANTHROPIC_API_KEY"] = KEY


def test_what_cannot_be_attached_is_refused_before_anything_starts(user):
    user.commit({"f": "x\n"})
    user.write({"../large": bytes((10 << 20) + 1), "../wide": KEY.encode("utf-16")})
    user.sh("mkfifo ../pipe")
    causes = {"missing": "No such file", ".": "a folder", "../pipe": "no plain file", "../large": "over 10 MB"}
    for path, cause in (causes | {"../wide": "holds the key"}).items():
        assert cause in user.fanlane("run", "t", "--command", "true", "--attach", path, status=2)
    assert user.fanlane("status", "--json") == {"runs": []}


async def test_an_editor_quotes_selections_and_problems_and_gives_unsaved_files_and_pasted_images(user, open_editor):
    user.commit({"src/shop.py": "x\n", "shop_test.py": "x\n", "src/sharp.py": "x\n"})
    editor, uri = await open_editor(plugin=True), (user.project / "src/shop.py").as_uri()
    assert (await editor.do("paths", query="SHP"))["paths"] == ["src/shop.py", "shop_test.py", "src/sharp.py"]
    attachments = [
        {"kind": "selection", "uri": uri, "start": 4, "text": "```"},
        {"kind": "diagnostics", "uri": uri, "text": "1: x is undefined"},
        {"kind": "file", "uri": uri, "text": "unsaved"},
        {"kind": "image", "name": "image.png", "base64": base64.b64encode(b"GIF89a").decode()},
    ]
    await editor.do("run", task="Fix it", commands=[READ], attachments=attachments)
    user.status("--wait")
    assert seen(user) == (
        "./image-610f5a.gif:GIF89a\n./shop.py:unsaved\nFix it\n\n"
        "The selection, in src/shop.py from line 5:\n````\n```\n````\n\n"
        "The problems that my editor shows in src/shop.py:\n```\n1: x is undefined\n```\n"
    )
    with pytest.raises(JsonRpcException, match="not a file of this machine"):
        await editor.do("plan", task="t", commands=["true"], attachments=[{"kind": "file", "uri": "untitled:1"}])
