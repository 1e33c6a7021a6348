"""From an empty home folder to an accepted hunk, with the commands that an editor's set-up page sends."""

import json

import pytest

from tests.support.editor import JsonRpcException, until
from tests.support.keys import holding
from tests.support.newcomer import Newcomer


async def step(editor, name):
    return next(each for each in (await editor.do("setup"))["steps"] if each["id"] == name)


def titled(actions, title):
    return next(each for each in actions if each["title"].startswith(title))


@pytest.mark.timeout(600)
async def test_each_step_is_one_action_and_another_window_hears_of_it(user, open_editor):
    user.commit({"f": "old\n"})
    with Newcomer(user) as new:
        editor, other = await open_editor(plugin=True), await open_editor(plugin=True)
        setup = await other.do("setup")
        assert [each["done"] for each in setup["steps"]] == [True, True, False, False, False]
        assert not setup["ready"] and "--" not in " ".join(each["detail"] for each in setup["steps"])
        with pytest.raises(JsonRpcException, match=r"^No coding agent is installed yet\.$") as refused:
            await editor.do("plan", task="a task")
        assert [each["id"] for each in refused.value.data["actions"]] == ["setup", "install", "demo"]

        installed = await editor.perform(titled((await step(editor, "agent"))["actions"], "Install Gemini CLI"))
        assert (installed["message"], installed["actions"][0]["id"]) == ("Installed Gemini CLI.", "login")
        (reports,) = editor.client.progress_reports.values()
        assert [reports[0].kind, reports[1].message, reports[-1].kind] == ["begin", "Installing Gemini CLI", "end"]
        await until(lambda: other.heard.pop("fanlane/setupChanged", None))

        (login,) = (await step(editor, "key"))["actions"]
        assert login["input"]["kind"] == "secret" and new.api.local_url in login["input"]["prompt"]
        with pytest.raises(JsonRpcException, match="refused the key") as refused:
            await editor.perform(login, key="made-up-and-wrong")
        assert "made-up-and-wrong" not in repr(refused.value.data)
        assert [each["input"] and each["input"]["kind"] for each in refused.value.data["actions"]] == ["secret", None]
        offer = await editor.perform(login, key=f' "{new.key}"\r\n')
        assert "no system keyring" in offer["message"] and new.key not in json.dumps(offer)
        assert not holding(user.home, new.key)
        assert "only you can read" in (await editor.perform(*offer["actions"]))["message"]
        with pytest.raises(JsonRpcException, match="no longer at hand"):
            await editor.perform(*offer["actions"])
        await until(lambda: other.heard["fanlane/setupChanged"])
        assert (await other.do("setup"))["ready"]

        run = await other.finish(await other.do("run", task="<<edit f old new>>"))
        await other.do("accept", run=run["id"], lane="A")
        assert user.read("f") == "new\n"
        assert not holding(user.state, new.key)


async def test_the_demo_starts_in_a_project_that_the_editor_can_open(user, open_editor):
    editor = await open_editor(plugin=True)
    reply = await editor.perform(*(await step(editor, "demo"))["actions"])
    assert reply["folder"] == (user.home / ".cache/fanlane/demo-1").as_uri()
    assert len((await editor.do("status", run="last", folder=reply["folder"]))["lanes"]) == 3
    assert (await step(editor, "demo"))["done"]
