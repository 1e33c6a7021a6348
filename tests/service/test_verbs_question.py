"""The question that parts lanes which contradict each other."""

from tests.support.contradiction import contradict
from tests.support.user import in_a_shell


async def test_an_answer_ranks_the_lanes_becomes_a_test_and_can_be_taken_back(user, front):
    contradict(user)
    compared = user.fanlane("compare", "last", "--json")
    assert (compared["order"], compared["pick"]) == (["A", "B"], None)
    shown = (await front.done("question", run="last")).text
    assert all(part in shown for part in ("test_shop.py:6", "size(-2), -2)", "failed: AssertionError: 2 != -2"))

    assert "has changed" in (await front.refused("question", run="last", answer="no", about="other")).text
    answered = await front.done("question", run="last", answer="no", about=compared["question"]["id"])
    assert "Pick: lane B" in answered.text
    assert "has no question" in (await front.refused("question", run="last", answer="yes")).text
    assert (await answered.take("Accept lane B's test")).is_done
    assert "size(-2), 2)" in (user.project / "test_shop.py").read_text()
    assert "return 0" in (user.project / "shop.py").read_text()

    assert "No pick" in (await answered.take("Take the answer back")).text
    assert user.fanlane("compare", "last", "--json")["question"] == compared["question"]
    await front.refused("question", run="last", undo=True)


def test_an_answer_lapses_while_its_test_is_rewritten(user):
    contradict(user)
    assert user.fanlane("question", "last", "--answer", "yes", "--json")["pick"] == "A"
    user.fanlane("follow-up", "last", "A", "sed -i 's/-2/-3/g' test_shop.py")
    compared = user.fanlane("compare", "last", "--json")
    assert compared["pick"] is None and "size(-3)" in compared["question"]["source"]
    user.fanlane("rewind", "last", "A", "1")
    user.status("--wait")
    assert user.fanlane("compare", "last", "--json")["pick"] == "A"


def test_a_fork_is_no_second_vote_and_an_answer_outlasts_the_lane_that_it_was_about(user):
    contradict(user)
    user.fanlane("fork", "last", "A", "sed -i 's/ n$/ n + 0/' shop.py")
    compared = user.fanlane("compare", "last", "--json")
    assert compared["pick"] is None and "size(-2), -2)" in compared["question"]["source"]

    assert user.fanlane("question", "last", "--answer", "no", "--json")["pick"] == "B"
    user.fanlane("discard", "last", "A", "--yes")
    compared = user.fanlane("compare", "last", "--json")
    assert compared["pick"] == "B" and "goes against your answer" in compared["verdicts"][1]["reason"]

    user.fanlane("follow-up", "last", "C", "sed -i 's/n + 0/abs(n) + 0/; s/, -2)/, 2)/' shop.py test_shop.py")
    assert "your answer" not in str(user.fanlane("compare", "last", "--json")["verdicts"])


def test_a_discarded_test_stops_counting_against_a_lane_that_is_changed_in_its_shell(user):
    contradict(user)
    assert user.fanlane("question", "last", "--answer", "yes", "--json")["pick"] == "A"
    user.fanlane("discard", "last", "A", "--yes")
    in_a_shell(user, "B", "cat shop.py")
    assert "goes against your answer" in str(user.fanlane("compare", "last", "--json")["verdicts"])
    in_a_shell(user, "B", "sed -i 's/abs(n)/n/; s/, 2)/, -2)/' shop.py test_shop.py")
    user.status("--wait")
    assert "your answer" not in str(user.fanlane("compare", "last", "--json")["verdicts"])


def test_a_fork_that_rewrites_its_parents_test_contradicts_it(user):
    contradict(user)
    user.fanlane("discard", "last", "B", "--yes")
    user.fanlane("fork", "last", "A", "sed -i 's/ n$/ abs(n)/; s/, -2)/, 2)/' shop.py test_shop.py")
    compared = user.fanlane("compare", "last", "--json")
    assert compared["pick"] is None and compared["question"]


def test_a_fork_has_a_say_where_its_parent_has_none(user):
    user.write({"f": "old\n"})
    user.run('echo new > f; [ "$FANLANE_TASK" = finish ]', "echo new > f")
    user.fanlane("fork", "last", "A", "finish")
    user.fanlane("accept", "last", "--agreed")
    assert user.read("f") == "new\n"
