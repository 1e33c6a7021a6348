"""The awkward edits, with the plugin and with the built-in client alone. Each is a folder and a lane of one run."""

import pytest

from fanlane.model.lane import lane_id
from tests.editors.edits import EDITS, TYPED
from tests.editors.neovim.neovim import STAYING, VERSIONS, Neovim
from tests.support.user import User, tree

TYPING = f"ggO{TYPED}<Esc>"
OPEN_HUNKS = """
local reply = vim.lsp.get_clients()[1]:request_sync('workspace/executeCommand', { command = 'fanlane.status' }, 90000)
return assert(reply.result, vim.inspect(reply.err)).lanes[...].open_hunks
"""


def folder_of(edit):
    return edit.name.replace(",", "").replace(" ", "-")


def in_folder(edit, files):
    return {f"{folder_of(edit)}/{name}": content for name, content in files.items()}


@pytest.fixture(
    scope="module",
    params=[(version, plugin) for version in VERSIONS for plugin in (True, False)],
    ids=lambda param: f"{param[0]}-{'plugin' if param[1] else 'plain'}",
)
def session(request, tmp_path_factory):
    version, plugin = request.param
    user = User(tmp_path_factory.mktemp("edits"))
    user.commit({name: content for edit in EDITS for name, content in in_folder(edit, edit.before).items()})
    user.run(*(f"cd {folder_of(edit)} && {edit.command}" for edit in EDITS))
    editor = Neovim(version, user, plugin=plugin, size=(400, 40), settings=["set cmdheight=10", *[STAYING] * plugin])
    request.addfinalizer(user.leave)
    request.addfinalizer(editor.quit)
    if plugin:
        editor.command("Fanlane next")
        editor.sees("Nothing is under review")
    return user, editor, plugin


@pytest.mark.parametrize("edit", EDITS, ids=folder_of)
def test_saved_bytes(session, edit):
    user, editor, plugin = session
    folder, lane = folder_of(edit), lane_id(EDITS.index(edit))

    def ask(verb):
        editor.command(f"Fanlane {verb} {lane}" if plugin else f"FanlaneExec {verb} {{ lane = '{lane}' }}")
        editor.settle()

    editor.type("<Esc>:silent! only | silent %bwipeout! | messages clear<CR>")
    ask("review")
    assert editor.lua(OPEN_HUNKS, EDITS.index(edit) + 1) > 0
    editor.command("enew | silent %bwipeout!")
    for name in edit.opened:
        editor.command(f"silent edit {folder}/{name}")
        if edit.reopened:
            editor.type(f"{TYPING}{TYPING}:bdelete! | silent edit {folder}/{name}<CR>")
    user.write(in_folder(edit, edit.appears))
    for name in edit.typed:
        if edit.racing:
            editor.race(f"{folder}/{name}", TYPING)
        else:
            editor.type(f":silent buffer {folder}/{name}<CR>{TYPING}")

    ask("accept")
    if plugin and not edit.refusal:
        editor.sees("y go ahead")
        editor.type("y")
        editor.settle()

    assert not edit.racing or editor.lua("return _G.has_raced")
    if edit.refusal:
        editor.sees(f"Nothing was written(?s:.*)({edit.refusal})")
        editor.type("<Esc>")
    editor.save()
    found = {name: entry[1] for name, entry in tree(user.project / folder).items() if entry}
    assert found == edit.after

    # A buffer that is left with the old text, or with 'fixendofline', would undo the accept at its next :write.
    if plugin:
        editor.command("silent bufdo if filereadable(@%) | write | endif")
        editor.settle()
        assert {name: entry[1] for name, entry in tree(user.project / folder).items() if entry} == edit.after
        loaded = editor.eval("map(getbufinfo({'bufloaded': 1, 'buflisted': 1}), {_, b -> fnamemodify(b.name, ':.')})")
        assert set(loaded) - {""} <= set(in_folder(edit, edit.after))
    if not edit.refusal:
        assert editor.lua(OPEN_HUNKS, EDITS.index(edit) + 1) == 0
