"""Each ecosystem's project, through the real tools and the real CLI, with no configuration."""

import pytest

from tests.ecosystems.samples import SAMPLES


def checks(user, *lanes):
    user.run(*lanes, status=None)
    evidence = user.fanlane("compare", "last", "--json")["evidence"]
    return evidence["base"], *(evidence["lanes"][lane]["check"] for lane in sorted(evidence["lanes"]))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_broken_lane_fails_and_a_fix_passes(user, tools, name):
    sample = SAMPLES[name]
    sample.lay_out(user, tools)
    base, broken, fixed = checks(
        user, f"sed -i 's/a + b/a - b/' {sample.source}", f"sed -i 's/n \\* 3/n * 2/' {sample.source}"
    )
    assert (base["passed"], base["failed"], base["skipped"]) == sample.counts, base
    assert [each["name"] for each in base["failures"]] == [sample.doubles]
    assert (broken["state"], broken["regressions"]) == ("failed", [sample.adds])
    assert (fixed["state"], fixed["passed"]) == ("passed", sample.counts[0] + 1)


@pytest.mark.parametrize("name", ["extension", "setuptools"])
def test_an_extension_that_does_not_compile_is_not_replaced_by_the_users(user, tools, name):
    sample = SAMPLES[name]
    sample.lay_out(user, tools)
    base, broken = checks(user, f"echo 'not C' >> {sample.source}")
    assert (base["passed"], broken["state"], broken["passed"] or 0) == (1, "failed", 0)
