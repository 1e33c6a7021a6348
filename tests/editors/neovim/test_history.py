"""Old runs, what a lane's page says first, and pages that outlast the editor and the server."""

import psutil

from tests.editors.neovim.neovim import on_the_oldest
from tests.support.history import LONG, copy_first_run

CHECK = r"grep -q good a.txt || { printf '\033[31m😀 FAILED\033[0m *a.txt:2*\n'; exit 1; }"


@on_the_oldest
def test_an_old_run_is_found_read_and_run_again(neovim, user):
    user.commit({"a.txt": "a\nb\nc\n"})
    commands = [
        'echo "good $FANLANE_TASK" >> a.txt',
        "echo bad >> a.txt",
        "true",
        r"printf 'no such module: left-pad\n  at main.js:1\nNode.js v22\n' >&2; exit 3",
    ]
    user.run(*commands, task=LONG + "Billing", options=["--check", CHECK, "--allow-host", "docs.example.test"])
    copy_first_run(user, 21)
    editor = neovim("a.txt", size=(120, 70))

    editor.command("Fanlane runs billing")
    editor.choose("Run 1: Add retries")
    editor.sees(r"Run 1: Add retries…Billing(?s:.*)★ A (?s:.*)! B (?s:.*)∅ C (?s:.*)✗ D ")
    editor.type("<Tab><Tab><Tab><Tab><CR>")
    editor.sees(r"Result +State +failed.*\n.*Last output +no such module: left-pad\n.* at main\.js:1")
    editor.type("<CR><S-Tab><S-Tab>T")
    editor.sees(r"^😀 FAILED \*a\.txt:2\*$")

    editor.command("mksession! ../session.vim")
    editor.quit()
    editor = neovim("-S", "../session.vim", size=(120, 70))
    editor.type("<C-w>=")
    editor.sees(r"Run 1: Add retries…Billing(?s:.*)★ A (?s:.*)😀 FAILED")
    editor.type("<Tab><CR>")
    editor.is_at("a.txt", 2)

    editor.type("gt")
    for server in psutil.Process(editor.process.pid).children():
        server.terminate()
    editor.sees("Not connected")
    editor.command("Fanlane")
    editor.sees("Run 1: Add retries…Billing")

    editor.type("E")
    editor.has_lines([LONG + "Billing"])
    editor.type("ccAnother way<Esc><CR>")
    editor.sees(r"Start 4 lanes\?(?s:.*)Another way(?s:.*)docs\.example\.test")
    editor.type("<CR>")
    editor.sees("Run 23: Another way")


@on_the_oldest
def test_each_denied_host_can_be_allowed_after_the_run_has_finished(neovim, user):
    user.commit({"a.txt": "a\n"})
    editor = neovim("a.txt")
    editor.command("Fanlane")
    editor.sees("No runs in this workspace yet")
    user.run("curl -s http://one.example.test; curl -s http://two.example.test; true")
    editor.until(lambda: "has finished" in "".join(editor.messages))
    assert len([each for each in editor.messages if "was denied" in each]) == 2
    editor.command("Fanlane actions")
    editor.sees("^Run 1: a task")
    editor.choose("Allow one.example.test for lane A of run 1")
    editor.until(lambda: user.status()["lanes"][0]["denied_hosts"] == ["two.example.test"])
