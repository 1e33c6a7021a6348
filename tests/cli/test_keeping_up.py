"""What the real agents' models are sent after a refresh, a rewind and a combine."""

import pytest

pytestmark = pytest.mark.timeout(600)


def test_agents_hear_of_conflicts_and_other_lanes_and_forget_rewound_turns(numbers, api):
    def sent(marker):
        return {each.agent: each.text for each in api.requests if marker in each.text}

    numbers.fanlane("run", "First. <<edit f 'line 5' five>>", "--agent", "claude", "--agent", "codex")
    numbers.sh("sed -i 's/^line 5$/mine/' f")
    numbers.fanlane("refresh", "last")
    numbers.fanlane("follow-up", "last", "all", "Second. <<run sed -i '5,10d; 11c both' f>>")
    assert all("First." in sent("Second.")[it] and "<<<<<<< lane" in sent("Second.")[it] for it in ("claude", "codex"))
    assert [(hunk["new_text"], hunk["state"], hunk["lanes"]) for hunk in numbers.hunks()] == [
        ("both\n", "pending", ["A", "B"])
    ]

    for lane in "AB":
        numbers.fanlane("rewind", "last", lane, 1)
    numbers.fanlane("refresh", "last")
    numbers.fanlane("follow-up", "last", "B", "Third. <<say B did it.>>")
    numbers.fanlane("combine", "last", "A", "B", "Third. <<run cp $FANLANE_LANES/B.md read>>")
    assert all("First." in sent("Third.")[it] and "Second." not in sent("Third.")[it] for it in ("claude", "codex"))
    assert "B.patch and B.md" in sent("Third.")["claude"]
    assert numbers.hunk("B did it.")["lanes"] == ["C"]
