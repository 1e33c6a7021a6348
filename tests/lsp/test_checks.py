"""The base's check while the task is written, and checking the lanes again from the editor."""

from tests.support.editor import until


async def test_the_base_is_checked_while_the_task_is_written_and_not_again(user, editor):
    user.commit({"f": "x\n", "fanlane.toml": 'check = "cat /proc/sys/kernel/random/uuid"\n'})
    await editor.do("options")
    (result,) = await until(lambda: list(user.state.glob("snapshots/snapshots/*/results/*.gz")))
    before = result.read_bytes()
    await editor.finish(await editor.do("run", task="a task", commands=["echo y > f"]))
    assert [each.read_bytes() for each in user.state.glob("snapshots/snapshots/*/results/*.gz")] == [before]
    assert user.fanlane("compare", "last", "--json")["evidence"]["base"]["state"] == "passed"
    assert [each.name for each in user.state.glob("runs/*")] == ["1"]


async def test_a_check_that_cannot_run_is_told_before_anything_is_spent_and_mended_in_one_action(user, open_editor):
    user.commit({"f": "x\n", "fanlane.toml": 'check = "no-such-runner"\n'})
    editor = await open_editor(plugin=True)
    await editor.do("options")
    await until(lambda: any("no-such-runner is not installed" in each for each in editor.messages()))
    assert "cannot run" in (await editor.do("plan", task="a task", commands=["true"]))["notes"][0]

    run = await editor.finish(await editor.do("run", task="a task", commands=["echo y > f", "echo z > f"]))
    (told,) = await until(lambda: [each for each in editor.heard["fanlane/attention"] if "cannot" in each["message"]])
    await editor.perform(told["actions"][0], check="grep -q z f")
    await editor.finish(run)
    await until(lambda: editor.heard["fanlane/run"][-1]["comparison"]["pick"] == "B")
