"""Runs: their lanes, their runner, and what happens when either is stopped."""

import asyncio
import os
import signal
import socket
import subprocess
import threading

import psutil
import pytest

from tests.support.editor import Editor, until
from tests.support.user import NUMBERS, eventually, on_a_terminal

both_providers = pytest.mark.parametrize("provider", ["bubblewrap", "podman"])
STARTED = "echo half > f; setsid sleep 600 & echo ready; sleep 600"


def start(user, *options):
    """Returns the runner, and every process that it has started."""
    user.run(STARTED, options=(*options, "--detach"))
    runner = psutil.Process(user.wait_for(lambda lanes: lanes[0]["action"] == "ready")["runner_pid"])
    processes = runner.children(recursive=True)
    assert sum(each.name() == "sleep" for each in processes) or "podman" in options
    return runner, processes


def all_ended(processes):
    return not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in processes)


def test_lanes_are_lettered_in_order_dealt_round_and_put_on_each_provider(numbers):
    numbers.configure("[agents.named]\ncommand = 'echo \"$FANLANE_LANE $FANLANE_MODEL $FANLANE_TASK\" > f'")
    task = 'it\'s "$(not) `run`"\nsecond line'
    providers = ("--provider", "bubblewrap", "--provider", "podman")
    run = numbers.fanlane("run", task, "--agent", "named:big", "--command", "true", "-n", 3, *providers, "--json")
    assert [(lane["id"], lane["agent"], lane["provider"]) for lane in run["lanes"]] == [
        ("A", "named", "bubblewrap"),
        ("B", "named", "podman"),
        ("C", "command", "bubblewrap"),
        ("D", "command", "podman"),
        ("E", "named", "bubblewrap"),
        ("F", "named", "podman"),
    ]
    assert numbers.hunks("F")[0]["new_text"] == f"F big {task}\n"
    assert (run["state"], run["runner_pid"]) == ("finished", None)
    assert "podman" in numbers.fanlane("authority", "last", "B")


def test_mixes_and_templates_resolve_through_the_config(numbers):
    numbers.configure(
        """[agents.one]\ncommand = "true"\n[agents.two]\ncommand = "true"
        [tiers]\nfrontier = ["one:big", "claude:opus", "two:big"]\nfast = ["one:small"]
        [templates.nightly]\nmix = "frontier=75,fast=25"\ncount = 4\ncheck = "true"\n"""
    )
    run = numbers.fanlane("run", "a task", "--template", "nightly", "--json")
    assert [f"{lane['agent']}:{lane['model']}" for lane in run["lanes"]] == [
        "one:big",
        "two:big",
        "one:big",
        "one:small",
    ]
    assert run["check_command"] == "true" and "goes without claude:opus" in run["notes"][0]


def test_a_failed_lane_keeps_its_work_and_spares_the_others(numbers):
    run = numbers.run("echo half > f; echo broke >&2; exit 3", "true")
    assert [lane["state"] for lane in run["lanes"]] == ["failed", "done"]
    assert "status 3" in run["lanes"][0]["reason"] and "broke" in numbers.fanlane("log", "last", "A")
    assert numbers.hunk("half")["lanes"] == ["A"]
    assert "No lane ended done" in numbers.fanlane("run", "a task", "--command", "false", status=1)


def test_a_queued_lane_waits_its_turn_and_can_be_cancelled_there(numbers):
    numbers.run(STARTED, "echo second > f", "echo third > f", options=("--parallel", 1, "--detach"))
    run = numbers.wait_for(lambda lanes: lanes[0]["added"] == 1)
    assert [lane["state"] for lane in run["lanes"]] == ["running", "queued", "queued"]
    assert "still running" in numbers.fanlane("accept", "last", "A", status=1)
    numbers.fanlane("cancel", "last", "B")
    numbers.fanlane("discard", "last", "A", "--yes")
    assert [(lane["id"], lane["state"]) for lane in numbers.status("--wait")["lanes"]] == [
        ("B", "cancelled"),
        ("C", "done"),
    ]
    assert [hunk["new_text"] for hunk in numbers.hunks()] == ["third\n"]


def test_limits_end_only_the_lane_that_passes_them(numbers):
    greedy = "echo greedy > f; python3 -c 'import time; x = b\"x\" * 400_000_000; time.sleep(600)'"
    filling = "for n in $(seq 200); do head -c 2M /dev/zero >> /tmp/filler; sleep 0.02; done; sleep 600"
    run = numbers.run(greedy, filling, "sleep 2", options=("--memory", "150M", "--disk", "30M", "--time-limit", "2m"))
    assert [lane["state"] for lane in run["lanes"]] == ["failed", "failed", "done"]
    assert "memory" in run["lanes"][0]["reason"] and "disk limit of 30 MB" in run["lanes"][1]["reason"]
    assert numbers.hunk("greedy")


def test_a_lane_that_runs_out_of_time_keeps_its_work(numbers):
    (lane,) = numbers.run(STARTED, options=("--time-limit", "4s"), status=1)["lanes"]
    assert (lane["state"], lane["reason"]) == ("timed_out", "it reached its time limit of 4.0s")
    assert numbers.hunk("half")


@both_providers
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_runner_loses_nothing_and_leaves_nothing(numbers, provider, number):
    numbers.env["TMPDIR"] = str(numbers.root / "tmp")
    os.mkdir(numbers.env["TMPDIR"])
    runner, processes = start(numbers, "--provider", provider)
    runner.send_signal(number)
    eventually(lambda: all_ended([runner, *processes]))
    numbers.sh(f"rm -rf \"$TMPDIR\"/*; find '{numbers.state}' -exec touch -chd '4 days ago' {{}} + 2>/dev/null || true")

    run = numbers.status()
    assert (run["state"], run["lanes"][0]["state"]) == ("finished", "interrupted")
    assert numbers.hunk("half")["state"] == "pending"
    assert list(numbers.state.glob("runs/*/leases/*")) == []


def test_ctrl_c_leaves_the_lanes_running_outside_the_terminals_process_tree(numbers):
    with subprocess.Popen(
        [numbers.program, "run", "a task", "--command", STARTED],
        cwd=numbers.project,
        env=numbers.env,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        eventually(lambda: numbers.fanlane("status", "--json")["runs"])
        numbers.wait_for(lambda lanes: lanes[0]["action"] == "ready")
        assert psutil.Process(process.pid).children() == []
        os.killpg(process.pid, signal.SIGINT)
        assert b"goes on" in process.stderr.read()
    assert numbers.status()["lanes"][0]["state"] == "running"


def test_the_runner_imports_nothing_from_the_project(numbers):
    numbers.write({"asyncio.py": "open('/dev/null/ran')", "fanlane/__init__.py": "raise SystemExit"})
    assert numbers.run("true")["lanes"][0]["state"] == "done"


def test_a_terminal_shows_a_live_table(numbers):
    status, shown = on_a_terminal(numbers, "run", "a task", "--command", "echo thinking; sleep 3; echo new > f")
    assert status == 0
    assert 0 < shown.index("running") < shown.rindex("done")
    assert "thinking" in shown and "+1 -30" in shown


def test_a_follow_up_and_a_fork_go_on_from_the_lanes_files_and_decisions_carry_over(numbers):
    numbers.run('eval "$FANLANE_TASK"', task="sed -i 's/^line 2$/two/; s/^line 9$/nine/' f")
    numbers.fanlane("accept", "last", "--hunk", numbers.hunk("two")["id"])
    numbers.fanlane("reject", "last", "--hunk", numbers.hunk("nine")["id"])
    numbers.fanlane("follow-up", "last", "all", "sed -i 's/^line 20$/twenty/' f")
    run = numbers.fanlane("fork", "last", "A", "sed -i 's/^twenty$/forked/' f", "--json")
    assert [(lane["id"], lane["turn"], lane["parent"]) for lane in run["lanes"]] == [("A", 2, None), ("B", 1, "A")]
    assert [(hunk["new_text"], hunk["lanes"], hunk["state"]) for hunk in numbers.hunks()] == [
        ("two\n", ["A", "B"], "accepted"),
        ("nine\n", ["A", "B"], "rejected"),
        ("twenty\n", ["A"], "pending"),
        ("forked\n", ["B"], "pending"),
    ]
    assert "-twenty\n+forked\n" in numbers.fanlane("diff", "last", "B", "--against", "A")


def test_what_is_typed_in_a_shell_becomes_the_lanes_work_unless_the_lane_is_running(numbers):
    numbers.run("echo lane > g", STARTED, options=("--detach",))
    numbers.wait_for(lambda lanes: lanes[0]["state"] == "done" and lanes[1]["action"] == "ready")
    assert on_a_terminal(numbers, "shell", "last", "A", typed=b"echo shell >> g; exit 4\n")[0] == 4
    assert numbers.hunk("lane\nshell\n")["lanes"] == ["A"]
    _, shown = on_a_terminal(numbers, "shell", "last", "B", typed=b"cat f; echo lost > f; exit\n")
    assert "thrown away" in shown and "half" in shown
    numbers.fanlane("cancel", "last")
    assert numbers.hunks("B")[0]["new_text"] == "half\n"
    assert numbers.read("f") == NUMBERS


def test_a_lane_that_is_edited_in_its_shell_is_checked_again(numbers):
    numbers.run("echo bad > f", "echo worse > f", options=("--check", "grep -q good f"))
    assert "checked again" in on_a_terminal(numbers, "shell", "last", "B", typed=b"echo good > f; exit\n")[1]
    assert [lane["check"]["state"] for lane in numbers.status("--wait")["lanes"]] == ["failed", "passed"]
    assert numbers.fanlane("compare", "last", "--json")["pick"] == "B"


def test_lanes_share_a_port_with_the_host_and_reach_its_service_only_when_granted(numbers):
    with socket.create_server(("127.0.0.1", 0)) as database:
        port = database.getsockname()[1]

        def serve():
            with database.accept()[0] as connection:
                connection.sendall(b"rows\n")

        threading.Thread(target=serve, daemon=True).start()
        listen = f"python3 -c 'import socket, time; s = socket.create_server((\"127.0.0.1\", {port})); time.sleep(1)'"
        query = f"socat -u TCP:127.0.0.1:{port} - > f"
        run = numbers.run(listen, listen, query)
        assert [lane["state"] for lane in run["lanes"]] == ["done", "done", "failed"]
        assert "grant one with `ports`" in numbers.fanlane("authority", "last", "C")
        numbers.run(query, options=("--allow-port", port))
    assert numbers.hunks()[0]["new_text"] == "rows\n"


@pytest.mark.parametrize("count", [5, 20, 50])
async def test_many_lanes_run_while_the_user_commits_and_two_editors_watch(numbers, count):
    numbers.env["XDG_STATE_HOME"] = str(numbers.root / ("long" * 40))
    editors, done = [await Editor(numbers).start(plugin=True) for _ in range(2)], threading.Event()

    def commit():
        while not done.wait(0.05):
            numbers.sh("date +%N > clock; git add -A; git -c user.name=u -c user.email=u@example.test commit -qm tick")

    committing = asyncio.create_task(asyncio.to_thread(commit))
    try:
        lane = "echo $FANLANE_LANE >> ~/own; cp ~/own f; git status > /dev/null"
        run = await asyncio.to_thread(numbers.run, lane, options=("-n", count, "--parallel", 16))
    finally:
        done.set()
    await committing
    assert [lane["state"] for lane in run["lanes"]] == ["done"] * count
    assert {hunk["new_text"] for hunk in numbers.hunks()} == {f"{lane['id']}\n" for lane in run["lanes"]}
    for editor in editors:
        await until(lambda heard=editor.heard: heard["fanlane/overview"][-1]["status"] == f"{count} lanes to review")
        await editor.stop()


def test_the_demo_runs_three_scripted_lanes_and_says_how_to_review_them(user):
    said = user.fanlane("demo", cwd=user.home)
    assert "scripts, not AI agents" in said and ":Fanlane" in said and "accept last A" in said
    user.project = user.home / ".cache/fanlane/demo-1"
    assert user.fanlane("check", "last", "--json", status=1)["state"] == "failed"
    user.fanlane("accept", "last", "A")
    assert user.fanlane("check", "last", "--json")["state"] == "passed"
    assert "not empty" in user.fanlane("demo", user.project, status=2)


def test_lanes_end_when_their_state_is_removed(numbers):
    runner, processes = start(numbers)
    numbers.state.rename(numbers.root / "removed")
    eventually(lambda: all_ended([runner, *processes]))
