"""A referee, from its start to the accept of its tests."""

import pytest

from tests.support.contradiction import TESTS, spare_test

CHECK = ("--check", "python3 -B -m unittest")
FOLLOWS = 'if [ "$FANLANE_TASK" = "a task" ]; then {}; else eval "$FANLANE_TASK"; fi'


def level_lanes(user, options=CHECK):
    """For -2, A returns -2 and B returns 2, and no test says which is right."""
    user.write({"shop.py": "def size(n):\n    return 0\n", "test_shop.py": TESTS, "spare": spare_test(2)})
    lanes = ("sed -i 's/0/n/' shop.py; echo I am Claude; echo By Claude > CLAUDE.md", "sed -i 's/0/abs(n)/' shop.py")
    return user.run(*map(FOLLOWS.format, lanes), options=options)


def compared(user):
    return user.fanlane("compare", "last", "--json")


async def test_its_tests_rank_the_lanes_and_go_in_beside_the_pick(user, front):
    level_lanes(user)
    assert compared(user)["referee_offer"].startswith("By the tests alone, lanes A and B are level.")
    tries = 'for lane in A B; do sh "$FANLANE_LANES/try.sh" $lane 2>&1 | tail -n 1; done'
    reads = "! grep -ri claude $FANLANE_LANES || exit 1"
    solves = "sed -i 's/0/abs(n)/' shop.py"
    command = f'cp spare test_sign.py; {reads}; echo "$FANLANE_TASK"; {tries}; {solves}; echo A is best'
    assert "Lane C referees lanes A, B" in (await front.done("referee", run="last", command=command)).text
    assert "other edits are left out, in: shop.py" in user.status("--wait")["lanes"][2]["notes"][0]
    found = compared(user)
    assert (found["pick"], found["order"], found["referee_offer"]) == ("B", ["B", "A"], "")
    assert [row["cells"] for row in found["grid"]["rows"]] == [["C", "FAIL 0/1", "FAIL 0/1", "pass 1/1"]]
    assert "fails the new test of referee C" in found["verdicts"][1]["reason"]
    assert found["referees"][0]["opinion"] == "a task\nFAILED (failures=1)\nOK\nA is best"
    assert "Its opinion, which does not count" in (await front.done("compare", run="last")).text

    assert "follow up with it" in (await front.refused("fork", run="last", lane="C", text="more")).ways
    assert "Take lane C" not in (await front.refused("accept", run="last")).text
    for lane in "CB":
        said = (await front.done("accept", run="last", lane=lane)).text
        assert "mix" not in said and "Not all" not in said
        if lane == "C":
            assert "Not all of referee C's tests pass with lane A" in user.fanlane("accept", "last", "A", "--dry-run")
    assert (user.read("test_sign.py"), user.read("shop.py")) == (spare_test(2), "def size(n):\n    return abs(n)\n")


def test_it_counts_only_while_it_has_finished_and_is_run_again_on_later_work(user):
    level_lanes(user)
    user.fanlane("referee", "last", "--command", "cp spare test_sign.py; echo written; sleep 300", "--detach")
    user.wait_for(lambda lanes: lanes[2]["action"] == "written")
    assert "Lane C is still running" in user.fanlane("referee", "last", "--command", "true", status=1)
    user.fanlane("cancel", "last")
    found = compared(user)
    assert found["headline"] == "No pick: the tests do not tell B from A." and found["referee_offer"]
    assert "did not finish" in found["referees"][0]["finding"]
    assert "C's tests have not been run" in user.fanlane("accept", "last", "C", "--dry-run")

    user.fanlane("referee", "last", "--command", FOLLOWS.format("cp spare test_sign.py"))
    after = user.fanlane("follow-up", "last", "all", "sed -i 's/abs(n)/n + 0/; s/ n$/ abs(n)/' shop.py", "--json")
    assert [lane["turn"] for lane in after["lanes"]] == [2, 2, 1, 1]
    user.write({"newer": "work\n"})
    user.fanlane("refresh", "last")
    assert compared(user)["pick"] == "A"
    user.fanlane("discard", "last", "D", "--yes")
    assert (compared(user)["pick"], compared(user)["grid"]) == (None, None)
    assert len(user.fanlane("again", "last", "--detach", "--json")["lanes"]) == 2


def test_a_test_that_no_lane_passes_picks_none_and_is_named_when_it_is_accepted(user):
    level_lanes(user)
    assert "No pick" in user.fanlane("referee", "last", "--command", "sed s/2$/7/ spare > test_sign.py")
    assert "No lane passes referee C's test_sign.T.test_sign." in user.fanlane("accept", "last", "C", "--dry-run")


def test_it_starts_by_itself_once_and_only_on_the_users_word(user):
    agent = '[agents.judge]\ncommand = "cp spare test_sign.py"\n'
    user.configure(f'referee = "judge"\n{agent}')
    user.write({"fanlane.toml": "referee_budget = 5.0\n"})
    run = level_lanes(user)
    assert len(run["lanes"]) == 2 and "only your own config.toml can" in run["notes"][0]
    run = level_lanes(user, (*CHECK, "--referee-budget", "1"))
    assert [lane["agent"] for lane in run["lanes"]] == ["command", "command", "judge"]
    assert compared(user)["pick"] == "B"
    user.fanlane("discard", "last", "C", "--yes")
    assert len(user.fanlane("follow-up", "last", "A", "true", "--json")["lanes"]) == 2


def test_one_that_starts_by_itself_after_a_refresh_works_on_the_new_base(user):
    user.configure('referee = "judge"\n[agents.judge]\ncommand = "cp spare test_sign.py"\n')
    user.write({"shop.py": "def size(n):\n    return 0\n", "test_shop.py": TESTS})
    waiting = "sed -i 's/0/abs(n)/' shop.py; until [ -e ~/go ]; do sleep 0.1; done"
    user.run("sed -i 's/0/n/' shop.py", waiting, options=(*CHECK, "--referee-budget", "$1", "--detach"))
    user.wait_for(lambda lanes: [lane["state"] for lane in lanes] == ["done", "running"])
    user.write({"spare": spare_test(2)})
    user.fanlane("refresh", "last", "A")
    user.wait_for(lambda lanes: lanes[0]["check"])
    (user.state / "runs/1/lanes/B/home/go").touch()
    assert [lane["state"] for lane in user.status("--wait")["lanes"]] == ["done"] * 3
    assert compared(user)["pick"] == "B"


@pytest.mark.parametrize(
    ("options", "problem"), [(("--no-check",), "no test command"), (("--plan",), "no test can judge a plan")]
)
def test_a_referee_that_could_not_work_is_refused(user, options, problem):
    user.configure('referee = "judge"\n[agents.judge]\ncommand = "true"\n')
    user.write({"f": ""})
    assert problem in user.fanlane(
        "run", "t", "--command", "true", "-n", "2", "--referee-budget", "1", *options, status=2
    )
