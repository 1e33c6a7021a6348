import tracemalloc
from dataclasses import replace

import pytest

from fanlane.model.agent import command_agent


async def test_the_task_is_text_in_a_variable_and_stdin_is_ended(bench):
    task = 'it\'s $(touch no) `touch no` "é"\n-- more\n'
    lane = bench.lane(command_agent('cat > stdin; printf %s "$FANLANE_TASK" > task; echo out; echo err >&2'))
    outcome = await lane.turn(task)
    assert (outcome.ok, outcome.reason) == (True, "")
    assert lane.files == {"a.txt": "one\ntwo\nthree\n", "stdin": "", "task": task}
    assert {"  | out", "  | err"} <= set(lane.log.splitlines())


async def test_a_named_command_gets_its_variables_and_its_model(bench):
    agent = command_agent('printf "%s\\n" > got "$COLOUR" "$FANLANE_MODEL"\n')
    lane = bench.lane(replace(agent, env={"COLOUR": "red"}, model_args=("--model", "{model}")))
    lane.model = "big; touch no"
    await lane.turn("Go")
    assert lane.files["got"] == "red\nbig; touch no\n--model\nbig; touch no\n"


@pytest.mark.parametrize(
    ("shell", "reason"),
    [
        ("echo fine; echo broken >&2; exit 3", "the command exited with status 3: broken"),
        ("echo 2 failed; exit 1", "the command exited with status 1: 2 failed"),
        ("no-such-program", "the command exited with status 127: sh: 1: no-such-program: not found"),
    ],
)
async def test_a_failure_gives_the_status_and_the_last_words(bench, shell, reason):
    outcome = await bench.lane(command_agent(shell)).turn("Go")
    assert (outcome.ok, outcome.reason) == (False, reason)


@pytest.mark.parametrize("task", ["x" * 200_000, "a\0b"], ids=["long", "NUL"])
async def test_a_task_that_no_variable_can_hold_is_refused(bench, task):
    lane = bench.lane(command_agent("touch ran"))
    assert "does not fit in FANLANE_TASK" in (await lane.turn(task)).reason
    assert "ran" not in lane.files


async def test_wild_output_takes_bounded_memory_and_disk(bench):
    lane = bench.lane(
        command_agent(
            r"head -c 5000000 /dev/zero | tr '\0' x; printf '\n\377\376 \033]0;title\007\n'; "
            "head -c 50000000 /dev/zero | tr '\\0' y | fold -w 1000 >&2; echo >&2; echo the end >&2; touch finished"
        )
    )
    tracemalloc.start()
    try:
        outcome = await lane.turn("Go")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert outcome.ok
    assert "finished" in lane.files
    assert peak < 10_000_000
    assert len(lane.log) < 4_500_000
    assert "  | \\xff\\xfe \\x1b]0;title\\x07\n" in lane.log
    assert lane.log.endswith("  | the end\n= done\n")


@pytest.mark.parametrize("provider", ["bubblewrap", "podman"])
@pytest.mark.parametrize("child", ["sleep 600", "yes"])
async def test_a_lane_ends_with_its_shell_though_a_daemon_holds_the_pipes(bench, provider, child):
    lane = bench.lane(command_agent(f"echo first; setsid {child} & exit 4"), provider=provider)
    assert (await lane.turn("Go")).reason.startswith("the command exited with status 4")
    assert "  | first\n" in lane.log
