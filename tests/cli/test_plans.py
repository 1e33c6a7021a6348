"""Lanes that plan, and the run that follows one plan."""

import base64

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
PLANNER = 'case "$FANLANE_TASK" in *Follow*) echo "$FANLANE_TASK" > heard;; *) echo edit > f; seq {};; esac'


async def test_a_planning_lane_offers_no_edit_and_its_plan_is_edited_and_fanned_out(numbers, open_editor):
    run = numbers.run(PLANNER.format(1), PLANNER.format(40), "false", options=("--plan", "--check", "true"))
    assert [(lane["files"], lane["check"]) for lane in run["lanes"]] == [(0, None)] * 3
    assert "edits are left out" in run["lanes"][0]["notes"][0] and numbers.hunks() == []
    steps = "\n".join(map(str, range(1, 41)))
    assert [each["text"] for each in numbers.fanlane("plans", "last", "--json")["plans"]] == ["1", steps, ""]
    assert "Lane C has no plan" in numbers.fanlane("implement", "last", "C", status=1)

    editor = await open_editor(plugin=True)
    draft = (await editor.perform((await editor.do("plans"))["actions"][1]))["draft"]
    assert draft["task"] == f"a task\n\nFollow this plan:\n\n{steps}\n" and "plan" not in draft["more"]

    numbers.env["EDITOR"] = "sed -i /^2/d"
    run = numbers.fanlane("implement", "last", "B", "--edit", "--json")
    assert run["check_command"] == "true"
    (heard,) = numbers.hunks()
    assert heard["lanes"] == ["A", "B"] and "\n1\n3\n" in heard["new_text"]
    assert "not asked for plans" in numbers.fanlane("plans", "last", status=1)


def test_real_agents_are_asked_to_plan_and_are_shown_an_attached_picture(numbers, api):
    (numbers.home / "shot.jpg").write_bytes(base64.b64decode(PIXEL))
    (numbers.home / "trace").write_text("boom from the trace\n")
    task = "<<run cat /run/fanlane-attachments/trace>> <<say First the tests.>>"
    attached = ("--attach", "../shot.jpg", "--attach", "../trace")
    numbers.fanlane("run", task, "--plan", *attached, "--agent", "claude", "--agent", "codex")
    for agent in ("claude", "codex"):
        heard = api.wait_for(lambda each, agent=agent: each.agent == agent and "boom from the trace" in each.text).text
        assert "Do not change any file" in heard and "image/png" in heard and PIXEL[:20] in heard
    assert numbers.fanlane("plans", "last").count("  First the tests.\n") == 2
