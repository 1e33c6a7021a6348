"""The whole loop by typing, with real Claude Code and Codex. The model, xclip and gh are stand-ins."""

import base64
import json

import pytest

from tests.editors.neovim.neovim import STATUS, Neovim
from tests.support.agents import agents_path
from tests.support.model_api import ModelApi
from tests.support.user import eventually, write_settings

FRUIT = "apple\nbanana\ncherry\ndate\nelder\nfig\ngrape\n"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
CONFIG = """
[templates.both]
agents = ["claude", "codex"]
[agents.claude.env]
CLAUDE_CODE_ENABLE_TODO_TOOLS = "1"
"""
TASK = (
    "<<run cat $FANLANE_ATTACHMENTS/wish.txt>> <<claude: edit fruit.txt apple APPLE>>"
    " <<claude: edit fruit.txt date DATE>> <<codex: edit fruit.txt grape grapefruit>> <<say I changed fruit.txt:4.>>"
)
FOLLOW_UP = (
    "<<plan Listen>> <<run cat other.txt>> <<edit fruit.txt APPLE Apple>>"
    " <<run touch begun; until [ -e go ]; do sleep 0.1; done; rm begun go>>"
)
COMBINE = "<<run cat $FANLANE_LANES/B.patch>> <<edit fruit.txt grape grapefruit>> <<say I sweetened it.>>"


def keys(text):
    return text.replace("<", "<lt>")


@pytest.fixture
def api(tmp_path):
    with ModelApi(tmp_path) as api:
        yield api


@pytest.mark.timeout(900)
def test_round_the_whole_loop(user, api, request):
    user.commit({"fruit.txt": FRUIT})
    user.sh("git config user.name u; git config user.email u@example.test")
    user.configure(CONFIG + api.config)
    (user.home / "wish.txt").write_text("Make it tasty\n")
    (user.home / "shot.png").write_bytes(base64.b64decode(PIXEL))
    write_settings(user.home / "bin", {"xclip": "#!/bin/sh\ncat ~/shot.png\n", "gh": '#!/bin/sh\necho "gh $*"\n'})
    user.sh("chmod +x ../bin/*; git clone -q --bare . ../origin; git remote add origin ../origin")
    user.env |= api.keys | {"PATH": f"{user.home}/bin:{agents_path()}"}
    editor = Neovim("0.11", user, "fruit.txt", size=(170, 50), settings=[STATUS])
    request.addfinalizer(editor.quit)

    def was_sent(agent, *texts):
        last = [each.text for each in api.requests if each.agent == agent and each.move][-1]
        assert [text for text in texts if json.dumps(text)[1:-1] not in last] == []

    def finishes(summary):
        editor.until(lambda: f"has finished: {summary}" in "".join(editor.messages), "the run's end", 400)
        editor.lua("_G.messages = {}")

    editor.command("Fanlane run")
    editor.type("Improve @frt")
    editor.sees(r"@frt.*\n.*fruit\.txt")
    editor.type(f"<Tab> {keys(TASK)}<C-a>")
    editor.choose("Attach the image in the clipboard")
    editor.sees(r"\+ a pasted image")
    editor.command("Fanlane attach ~/wish.txt")
    editor.sees(r"\+ ~/wish\.txt")
    editor.type("<C-s>")
    editor.sees("o options")
    editor.type("o")
    editor.choose("Template")
    editor.choose("both")
    editor.sees(r"Start 2 lanes\?")
    editor.type("<CR>")
    finishes("2 done")
    for agent in ("claude", "codex"):
        was_sent(agent, "Improve @fruit.txt", "Make it tasty", PIXEL)

    editor.sees(r"Ranking(?s:.*)│ I changed fruit\.txt:4\.")
    editor.type("<Tab>r")
    editor.is_at("fruit.txt", 1)
    editor.type("gCOnly the first letter<C-s>")
    editor.sees(r"\+ APPLE\n +┃ Only the first letter\n +┃ for lane A")
    editor.type("]hgCThis one may shout<C-s>")
    editor.sees("2 comments to send")

    user.write({"other.txt": "Committed meanwhile\n"})
    user.sh("git add other.txt; git commit -qm Other")
    editor.command("Fanlane refresh")
    editor.sees("Moved lanes A.* B onto")
    editor.until(lambda: user.status()["state"] == "finished")
    editor.lua("_G.messages = {}")
    editor.type("gS")
    editor.sees(r"\+ 2 comments to lane A")
    editor.type(f"{keys(FOLLOW_UP)}<C-s>")
    editor.sees_no("comments to send|┃")

    begun = eventually(lambda: next(user.state.glob("runs/1/lanes/A/workspace/**/begun"), None), "the command", 300)
    editor.command("Fanlane conversation")
    editor.sees(r"You  turn 2(?s:.*)Plan\n.*Listen(?s:.*)touch begun(?s:.*)i  Follow up with lane A after its turn")
    editor.type(f"iLeave the rest. {keys('<<say Steered.>>')}<C-g>")
    editor.sees("reached lane A in mid-turn")
    begun.with_name("go").touch()
    finishes("2 done")
    was_sent(
        "claude",
        "Comment on your change to fruit.txt, near line 1:\n    -apple\n    +APPLE\nOnly the first letter",
        "    -date\n    +DATE\nThis one may shout",
        "Committed meanwhile",
        "Leave the rest.",
    )
    editor.sees(r"│  Steered\.")
    editor.sees(r"lane A.* · new.*\n- apple.*\n\+ Apple")
    editor.sees("1 new · 2 left")
    editor.type("gg<Tab><CR>")
    editor.until(lambda: editor.place[0] == "fruit.txt", "the link leads to the file")

    editor.command("only | Fanlane combine A B")
    editor.has_lines(["Combine the best of them."])
    editor.type(f"A {keys(COMBINE)}<C-s>")
    finishes("3 done")
    was_sent("claude", "Only the first letter", "Combine the best of them.", "-grape\n+grapefruit")

    editor.command("Fanlane review C")
    editor.sees("3 left")
    editor.type("1G")
    for key, line in (("do", 4), ("dx", 7)):
        editor.type(key)
        editor.is_at("fruit.txt", line)
        editor.settle()
    editor.type("2GA split<Esc>7G")
    editor.sees(r"▸.*\n- grape")
    editor.type("do")
    editor.type(editor.sees(r"No hunk is left(?s:.*)(\d)  Commit what you accepted")[1])
    editor.choose("Commit on the new branch")
    editor.until(lambda: "Sweetened it." in editor.lines, "the summary is in the drafted message")
    editor.type("ccSweeten the fruit<C-s>")
    editor.sees(r"Commit 1 file(?s:.*)y go ahead")
    editor.type("y")
    editor.sees("Committed 1 file(?s:.*)1  Open a pull request")
    editor.type("1")
    editor.sees("gh pr create")

    accepted = FRUIT.replace("apple", "Apple").replace("grape", "grapefruit")
    assert user.sh("git log --format=%s") == "Sweeten the fruit\nOther\nstart\n"
    assert user.sh("git show --format= --name-only; git show HEAD:fruit.txt") == "fruit.txt\n" + accepted
    assert user.read("fruit.txt") == accepted.replace("banana", "banana split")
