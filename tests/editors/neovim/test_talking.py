"""Context, comments, the conversation and the live diff, with lanes that are shell commands."""

import json

from tests.editors.neovim.neovim import STATUS, on_the_oldest
from tests.support.user import NUMBERS, eventually, write_settings

ECHO = 'printf "%s\\n" "$FANLANE_TASK"; cat "$FANLANE_ATTACHMENTS"/* 2>/dev/null; true'
DIAGNOSE = "vim.diagnostic.set(vim.api.nvim_create_namespace('lint'), 0, { { lnum = 4, col = 0, message = 'is odd' } })"


def test_context_goes_with_a_plan_and_comments_outlast_a_refusal(neovim, user):
    user.commit({"a.txt": NUMBERS, "my notes": "saved\n"})
    user.configure(f"[agents.echo]\ncommand = {json.dumps(ECHO)}\n")
    write_settings(user.home, {".claude.json": {"mcpServers": {"notes": {"command": "cat"}}}})
    editor = neovim("my notes", size=(120, 50), settings=[STATUS])

    def heard(*texts):
        log = user.fanlane("log", "last", "A")
        assert [text for text in texts if text not in log] == []
        return log

    editor.type("ounsaved<Esc>:Fanlane attach %<CR>:silent terminal echo FAILED test_$((6*7))<CR>")
    editor.sees("FAILED test_42")
    editor.command("1Fanlane attach")
    editor.command("silent edit a.txt | call setqflist([{'filename': 'a.txt', 'lnum': 7, 'text': 'assert 1 == 2'}])")
    editor.lua(DIAGNOSE)
    for line in ("2,3Fanlane attach", "20Fanlane attach", "Fanlane attach diagnostics", "Fanlane attach quickfix"):
        editor.command(line)
    editor.sees("6 attached")
    editor.command("Fanlane attach nothing.txt")
    editor.sees("There is no file nothing.txt")
    editor.type(":Fanlane run<CR>Think<C-a>")
    editor.choose("Remove a.txt:20-20")
    editor.sees(
        r"Task · 5 attached(?s:.*)\+ my notes.*\n.*\+ 1 line of a terminal.*\n.*\+ a.txt:2-3.*\n.*\+ 1 diagnostic"
    )
    editor.type("<C-s>")
    editor.sees("a agents")
    editor.type("a")
    editor.choose("Add echo ")
    editor.sees(r"Start 1 lane\?")
    editor.type("m")
    editor.choose("Add notes ")
    editor.sees("MCP server +notes")
    editor.type("p")
    editor.sees("plans only")
    editor.type("<CR>")
    editor.sees("1 done(?s:.*)P read the plans")
    log = heard("unsaved", "FAILED test_42", "from line 2", "line 3", "a.txt:5:1: error: is odd", "a.txt:7: assert 1")
    assert "line 20" not in log

    editor.type("P")
    editor.sees("choose a plan")
    editor.type("<CR>")
    editor.choose("Use the plan of A")
    editor.until(lambda: "Follow this plan:" in editor.lines, "the plan is in the task")
    editor.type("q:tabfirst<CR>")

    editor.type("9GVj:Fanlane comment<CR>Too long<C-s>")
    editor.sees(r"line 10\n *┃ Too long\n.*on lines 9-10")
    editor.command("15Fanlane comment Never mind")
    editor.sees("2 comments to send")
    editor.type("ggOnew<Esc>")
    editor.sees("on lines 10-11")
    editor.type("16G:Fanlane uncomment<CR>")
    editor.sees("1 comment to send")
    editor.type("10G:Fanlane comment<CR>")
    editor.has_lines(["Too long"])
    editor.type("A by far<C-s>")
    editor.sees("┃ Too long by far")

    editor.type("26GV:Fanlane follow-up<CR>")
    editor.sees(r"\+ 1 comment to lane A.*\n.*\+ a.txt:26-26")
    editor.type("And this<C-s>")
    editor.sees("your project has changed(?s:.*)What you wrote is kept")
    editor.type("q:Fanlane send<CR>")
    editor.sees(r"And this(?s:.*)\+ a.txt:26-26")
    editor.type("<C-s>")
    editor.type(editor.sees(r"(\d)  Refresh first")[1])
    editor.sees("It has 1 comment")
    user.status("--wait")
    heard("And this", "line 25", "lines 10-11 of the user's copy", "Too long by far")
    editor.command("Fanlane follow-up")
    editor.sees("<C-s> send")
    assert editor.lines == [""] and "+ a.txt" not in editor.screen.text


@on_the_oldest
def test_a_working_lane_is_followed_and_rewound(neovim, user):
    user.commit({"a.txt": "a\n"})
    step = 'until [ -e "go" ]; do sleep 0.1; done; rm go'
    user.run(
        f'echo "$FANLANE_TASK" >> a.txt; [ "$FANLANE_TASK" = first ] || exit 0; {step}; echo more >> a.txt; {step}',
        task="first",
        options=["--detach"],
    )
    editor = neovim("a.txt", size=(120, 70))

    def go_on():
        eventually(lambda: next(user.state.glob("runs/1/lanes/A/workspace/**/a.txt"), None)).with_name("go").touch()

    user.wait_for(lambda lanes: lanes[0]["state"] == "running")
    editor.command("Fanlane diff")
    editor.sees(r"LIVE (?s:.*)^\+first")
    editor.command("Fanlane accept A")
    editor.sees('has no "accept"')
    editor.type("c")
    editor.sees("Follow up with lane A after its turn")
    editor.type("isecond<C-s>")
    editor.sees(r"You, not yet sent\n  second\n +› Drop")

    editor.command("1wincmd w | mksession! ../session.vim")
    editor.quit()
    editor = neovim("-S", "../session.vim", size=(120, 70))
    editor.type("<C-w>=")
    editor.sees(r"LIVE (?s:.*)You, not yet sent")
    go_on()
    editor.sees(r"LIVE (?s:.*)^\+more")
    go_on()
    editor.sees(r"^\+second(?s:.*)Turn 2 done")
    editor.sees_no("LIVE")
    assert editor.place == ("a.txt", 1)

    editor.sees("Rewind lane A to the end of turn 1")
    editor.type("<C-w>b/Rewind<CR><CR>")
    editor.sees("back at the end of turn 1")
    editor.sees_no(r"^\+second")
