from types import SimpleNamespace

import pytest

from fanlane.views.titles import short_tasks

LONG = "Add retries to the HTTP client, with a growing delay and a cap on the attempts, in "


def shortened(*tasks):
    runs = [SimpleNamespace(id=number, facts=SimpleNamespace(task=task)) for number, task in enumerate(tasks)]
    return list(short_tasks(runs).values())


def test_tasks_that_differ_early_are_left_as_they_are():
    assert shortened("Fix the parser\n\nIt crashes.", "Fix the lexer") == ["Fix the parser", "Fix the lexer"]


def test_what_long_tasks_share_is_left_out():
    assert shortened(LONG + "billing", LONG + "search") == ["Add retries…billing", "Add retries…search"]


@pytest.mark.parametrize(
    "tasks",
    [
        [f"{LONG}{one} {LONG}{other}" for one in "ab" for other in "cd"],
        [LONG, LONG + "billing"],
        [LONG + "\n\nFirst way", LONG + "\n\nSecond way"],
        ["x" * 200 + "1", "x" * 200 + "2"],
        ["为客户端添加重试" * 12 + "甲", "为客户端添加重试" * 12 + "乙"],
        [f"claude:us.anthropic.inference-profile/claude-{name}-4-5-v1:0" for name in ("opus", "sonnet")],
    ],
)
def test_texts_differ_within_the_width_of_a_side_bar(tasks):
    assert len({title[:32] for title in shortened(*tasks)}) == len(tasks)
