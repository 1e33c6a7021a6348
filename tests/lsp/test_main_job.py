"""What a client with no plugin gets."""

from lsprotocol import types

from tests.support.editor import until
from tests.support.user import NUMBERS

SEVERITY = types.DiagnosticSeverity


async def test_hunks_of_two_lanes_reach_the_buffer_by_code_action(user, editor):
    user.commit({"f": NUMBERS})
    editor.open("f")
    await editor.reviewing("sed -i 's/^line 2$/A top\\nA more/; s/^line 20$/A low/' f", "sed -i 's/^line 10$/B mid/' f")

    assert [(each.range.start.line, each.source) for each in editor.diagnostics("f")] == [
        (1, "fanlane"),
        (9, "fanlane"),
        (19, "fanlane"),
    ]
    assert "-line 2\n+A top\n+A more" in await editor.hover("f", 1)
    assert (await editor.lenses("f"))[:2] == [
        (1, "Accept hunk from lane A (command) · #1 line 2 → A top"),
        (1, "Reject hunk from lane A · #1 line 2 → A top"),
    ]
    assert await editor.actions("f", 5) == {}

    await editor.execute(await editor.action("f", 1, "Accept hunk"))
    await editor.execute(await editor.action("f", 10, "Accept hunk"))
    await editor.execute(await editor.action("f", 20, "Reject hunk"))

    assert editor.text("f") == NUMBERS.replace("line 2\n", "A top\nA more\n").replace("line 10\n", "B mid\n")
    assert user.read("f") == NUMBERS
    assert editor.diagnostics("f") == []
    editor.save("f")
    assert [hunk["state"] for hunk in user.hunks()] == ["accepted", "accepted", "rejected"]


async def test_lanes_show_as_progress_and_as_diagnostics_on_the_runs_page(user, editor):
    user.commit({"f": "x\n"})
    run = await editor.do("run", task="a *task*", commands=["echo half > f; echo working; sleep 600", "exit 3", "true"])
    page = editor.page(run)
    assert run["state"] == "running"
    await until(lambda: [each.uri for each in editor.client.shown_documents] == [page.as_uri()])

    def rows():
        return [(each.code, each.severity) for each in editor.diagnostics(page)]

    wanted = [("running", SEVERITY.Information), ("failed", SEVERITY.Error), ("done", SEVERITY.Information)]
    await until(lambda: rows() == wanted and "+1 -1 · working" in editor.diagnostics(page)[0].message)
    lines = page.read_text().split("\n")
    assert [lines[each.range.start.line][:4] for each in editor.diagnostics(page)] == ["| A ", "| B ", "| C "]
    assert "a \\*task\\*" in lines[0]
    assert "protected" in await editor.hover(page, editor.diagnostics(page)[0].range.start.line)

    progress = editor.client.progress_reports
    (token,) = [token for token, reports in progress.items() if reports[0].title.startswith("Lane A")]
    assert progress[token][0].cancellable
    editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token=token))
    assert (await editor.finish(run))["lanes"][0]["state"] == "cancelled"
    await until(lambda: [reports[-1].kind for reports in progress.values()] == ["end"] * 3)
    assert user.hunk("half")["lanes"] == ["A"]
    assert sum("has finished" in message for message in editor.messages()) == 1
