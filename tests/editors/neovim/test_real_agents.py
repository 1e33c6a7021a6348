"""The main job with real parts only: Neovim with no plugin, Claude Code, Codex and a sandbox. The model is scripted."""

import pytest

from tests.editors.neovim.neovim import Neovim
from tests.support.agents import agents_path
from tests.support.model_api import ModelApi

BEFORE = "apple\nbanana\ncherry\ndate\nelder\nfig\ngrape\n"
TASK = (
    "Improve the fruit."
    " <<claude: edit fruit.txt apple APPLE>> <<claude: edit fruit.txt cherry CHERRY>>"
    " <<codex: edit fruit.txt elder elderberry>> <<codex: edit fruit.txt grape grapefruit>>"
)

KEEP_PROGRESS = """
_G.progress = {}
vim.api.nvim_create_autocmd('LspProgress', {
  callback = function(event)
    table.insert(_G.progress, { tostring(event.data.params.token), event.data.params.value })
  end,
})
"""


@pytest.fixture
def api(tmp_path):
    with ModelApi(tmp_path) as api:
        yield api


@pytest.mark.timeout(600)
def test_one_hunk_from_each_real_agent(user, api, request):
    user.commit({"fruit.txt": BEFORE})
    user.configure(api.config, provider="podman")
    user.env |= api.keys | {"PATH": agents_path()}
    editor = Neovim("0.12", user, "fruit.txt", plugin=False, size=(200, 50), settings=["set cmdheight=10"])
    request.addfinalizer(editor.quit)
    editor.lua(KEEP_PROGRESS)

    editor.command(f"FanlaneExec run {{ task = '{TASK}', agents = {{ 'claude', 'codex' }} }}")

    def progress(kind):
        return {token: value for token, value in editor.lua("return _G.progress") if value["kind"] == kind}

    editor.until(lambda: len(progress("end")) == 2, "both lanes have ended", seconds=480)
    titles = sorted(value["title"] for value in progress("begin").values())
    assert ["claude" in titles[0], "codex" in titles[1]] == [True, True]
    assert progress("report").keys() == progress("end").keys()
    assert [(lane["agent"], lane["provider"], lane["state"]) for lane in user.status()["lanes"]] == [
        ("claude", "podman", "done"),
        ("codex", "podman", "done"),
    ]
    paid_with = {(each.agent, each.key) for each in api.requests if each.move}
    assert paid_with == {("claude", api.keys["ANTHROPIC_API_KEY"]), ("codex", api.keys["OPENAI_API_KEY"])}

    def diagnostics(name):
        found = editor.lua("return vim.diagnostic.get(vim.fn.bufnr(...))", name)
        assert {each["source"] for each in found} <= {"fanlane"}
        return sorted((each["lnum"], each["message"]) for each in found)

    page = editor.until(lambda: editor.eval("filter(map(getbufinfo(), 'v:val.name'), {_, n -> n =~ '[.]md$'})"))[0]
    editor.until(lambda: ["done" in message for _, message in diagnostics(page)] == [True, True], "the status page")
    with open(page) as file:
        rows = file.read().splitlines()
    (first, _), (second, _) = diagnostics(page)
    assert "claude" in rows[first] and "codex" in rows[second]
    assert user.read("fruit.txt") == BEFORE

    editor.command("FanlaneExec review")
    editor.until(lambda: [row for row, _ in diagnostics("fruit.txt")] == [0, 2, 4, 6], "a diagnostic for each hunk")
    editor.settle()
    editor.command("buffer fruit.txt")
    for line, text in ((3, "CHERRY"), (7, "grapefruit")):
        editor.type(f"{line}Ggra")
        editor.choose("Accept hunk")
        editor.until(lambda text=text: text in editor.lines, f"{text} is in the buffer")
        editor.settle()
    assert user.read("fruit.txt") == BEFORE
    editor.save()

    assert user.read("fruit.txt") == "apple\nbanana\nCHERRY\ndate\nelder\nfig\ngrapefruit\n"
    editor.until(lambda: [row for row, _ in diagnostics("fruit.txt")] == [0, 4], "the other two are still offered")
