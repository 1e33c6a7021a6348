"""A real agent hears the preamble, and another referees it."""

import json

import pytest

from tests.support.contradiction import TESTS, spare_test

pytestmark = pytest.mark.timeout(600)


def test_a_real_agent_is_asked_for_a_test_and_another_referees_within_its_budget(user, api):
    user.configure(f'referee = "claude"\nreferee_budget = 3.0\n{api.config}')
    user.commit({"shop.py": "def size(n):\n    return 0\n", "test_shop.py": TESTS, "spare": spare_test(2)})
    tries = "for lane in A B; do echo $lane:$(sh $FANLANE_LANES/try.sh $lane 2>&1 | tail -n 1); done"
    task = (
        "Give sizes. <<codex: run sed -i 's/0/abs(n)/' shop.py>> <<codex: say Codex has done it.>> "
        f"<<claude: run cp spare test_sign.py; {tries}; cat $FANLANE_LANES/B.md>> <<claude: say A is best.>>"
    )
    lanes = ("--command", "sed -i 's/0/n/' shop.py", "--agent", "codex")
    said = user.fanlane("run", task, *lanes, "--check", "python3 -B -m unittest", "--allow-host", "docs.test")
    assert "Referee: claude, paid by" in said and "up to $3.00" in said

    def heard(agent):
        return next(each.text for each in reversed(api.requests) if each.agent == agent and "sizes" in each.text)

    entries = user.fanlane("conversation", "last", "B", "--json")["entries"]
    told = [each["text"].removeprefix("It is also told: ") for each in entries if "also told" in each["text"]]
    assert "add a test that fails before your change" in told[0]
    assert "`python3 -B -m unittest`" in told[1] and "can reach only docs.test." in told[1]
    assert json.dumps("\n\n".join([task, *told]))[1:-1] in heard("codex")
    assert all(each in heard("claude") for each in ("You are a referee", "A:FAILED", "B:OK", "anon has done it"))
    assert told[0] not in heard("claude")

    found = user.fanlane("compare", "last", "--json")
    assert (found["pick"], found["order"], found["referees"][0]["opinion"]) == ("B", ["B", "A"], "A is best.")
    assert "$3.00" in user.fanlane("authority", "last", "C")
    for lane in "AC":
        user.fanlane("accept", "last", lane)
    user.sh("git config user.name u; git config user.email u@example.test")
    user.fanlane("commit", "last")
    assert user.sh("git log -1 --format=%B").strip() == "Give sizes"
