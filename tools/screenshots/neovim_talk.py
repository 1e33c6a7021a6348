"""Talking to one lane of the real Claude Code, on the change of neovim_review. Its model's moves are these."""

import contextlib

from tests.editors.release import commit_older
from tests.support.agents import agents_path
from tests.support.model_api import ModelApi
from tests.support.model_script import Call, Hang, Say
from tools.screenshots.neovim_review import CHECK, TASK, TEST

SUMMARY = """Pools are now keyed by their TLS settings, so `verify=False` no longer leaks into later requests.

- `requests/adapters.py:71` builds the key of a pool from the request.
- `send` asks for a connection by that key, and `get_connection` warns that it is deprecated.

I did not change requests/sessions.py: it only passes `verify` on."""
LATER = "I changed the warning in `requests/adapters.py`, and left the rest as it was."
CONFIG = """
[templates.one]
agents = ["claude"]
[agents.claude.env]
CLAUDE_CODE_ENABLE_TODO_TOOLS = "1"
"""

moves = []


def _shell(command):
    return Call("Bash", {"command": command})


@contextlib.contextmanager
def prepare(user):
    user.write({"test_adapters.py": TEST})
    _, _, newer = commit_older(user)
    release = newer.rename(user.home / "release")  # The picture shows its path.
    user.sh("git config user.name u; git config user.email u@example.test")
    moves[:] = [
        Call("Read", {"file_path": "requests/adapters.py"}),
        Call("TaskCreate", {"subject": "Key the pools by their TLS settings", "description": "In the adapter"}),
        _shell("grep -n verify requests/sessions.py"),
        _shell("cp ~/release/adapters.py requests/"),
        Say(SUMMARY),
        _shell("sed -i 's/has been deprecated in favor of/gives way to/' requests/adapters.py"),
        Say(LATER),
        _shell("echo '# See HISTORY.md.' >> requests/adapters.py"),
    ]
    with ModelApi(user.root) as api:
        api.trouble = lambda model: None if "haiku" in model else moves.pop(0) if moves else Hang()
        user.configure(f'mounts = ["{release}"]{CONFIG}{api.config}')
        user.env |= api.keys | {"PATH": agents_path()}
        yield


def views(editor):
    editor.type("/def get_connection<CR>V5j:Fanlane attach<CR>:nohlsearch | Fanlane attach test_adapters.py<CR>")
    editor.type(f":Fanlane run<CR>{TASK}, as in @sess")
    editor.sees("requests/sessions.py")
    yield "attachments"
    editor.type("<Tab><C-s>")
    editor.sees("o options")
    editor.type("o")
    editor.choose("Template")
    editor.choose("one")
    editor.sees("Start 1 lane")
    editor.type("o")
    editor.choose("Check command")
    editor.type(f"{CHECK}<CR>")
    editor.sees("Start 1 lane")
    yield "start"
    editor.type("<CR>")
    editor.until(lambda: "has finished" in "".join(editor.messages), "the first turn", 300)
    editor.sees("U refresh")
    yield "summary"
    editor.type("r")
    editor.sees("14 left")
    editor.type(":Fanlane quickfix<CR>gg/HTTPAdapter.send.*get_connection<CR><CR>:nohlsearch | cclose<CR>zz")
    editor.type("gCDoes a subclass that overrides get_connection still get called here?")
    editor.sees("still get called")
    yield "commenting"
    editor.type("<C-s>")
    editor.sees("1 comment to send")
    editor.type("4jVjgCThese two lines are mine. Keep their order.<C-s>")
    editor.sees("2 comments to send")
    yield "comments"
    editor.type("gSAnd shorten the warning.")
    yield "sending"
    editor.lua("_G.messages = {}")
    editor.type("<C-s>")
    editor.until(lambda: "has finished" in "".join(editor.messages), "the second turn", 300)
    editor.command("Fanlane review A")
    editor.sees("· new")
    yield "new"
    editor.command("Fanlane conversation")
    editor.sees("Turn 2 done")
    editor.type("<C-w>_gg/^claude<CR>:nohlsearch<CR>zt")
    yield "conversation"
    editor.type("GiPoint to the history too.")
    yield "reply"
    editor.type("<C-s>")
    editor.sees("See HISTORY")
    editor.type("d<C-w>=")
    editor.sees("LIVE")
    yield "live"
