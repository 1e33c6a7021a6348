"""Which results of the check stop an accept of agreed hunks."""

import pytest

from fanlane.model.check import Check, Failure
from fanlane.service.review.agreed import objection

PASSED, UNNAMED, ERROR = Check("passed", "passed"), Check("failed", "exit 1"), Check("error", "timed out")
OLD = Check("failed", "", failures=(Failure("old"),), already_failing=("old",))
BROKEN = Check("failed", "", failures=(Failure("broken", message="1 != 2"),), regressed=True, regressions=("broken",))


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (OLD, BROKEN, "broken: 1 != 2"),
        (PASSED, Check("failed", "", failures=(Failure("added"),)), "added"),
        (PASSED, UNNAMED, "passes now, and fails"),
        (PASSED, ERROR, "none with the agreed hunks (timed out)"),
        (OLD, ERROR, "none with the agreed hunks"),
        (OLD, OLD, None),
        (BROKEN, BROKEN, None),
        (UNNAMED, UNNAMED, None),
        (ERROR, ERROR, None),
        (PASSED, Check("error", "", unbuilt=("tool.go",)), None),
    ],
)
def test_only_what_the_hunks_are_to_blame_for_counts(before, after, said):
    found = objection(after, before)
    assert said in found if said else found is None


def test_a_failure_that_names_no_test_counts_if_a_lane_passes():
    after = Check("failed", "exit 1", output="Traceback (most recent call last):\nNameError: tidy\n")
    assert objection(after, UNNAMED, can_pass=True).splitlines() == [
        "the check passes in a lane, and fails with the agreed hunks (exit 1).",
        "  NameError: tidy",
    ]
    assert objection(OLD, OLD, can_pass=True) is None
