import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fanlane.model import quantities
from fanlane.model.errors import UsageError
from fanlane.model.lane import Lane, LaneSpec, lane_id


def test_lanes_are_lettered_like_columns():
    assert [lane_id(position) for position in (0, 25, 26, 51, 52, 702)] == ["A", "Z", "AA", "AZ", "BA", "AAA"]


def test_a_lane_that_has_ended_can_only_be_queued_again():
    done = Lane("A", LaneSpec("command", None, "bubblewrap"), "").entering("preparing").entering("done")
    assert done.entering("queued").state == "queued"
    with pytest.raises(ValueError, match="from done to running"):
        done.entering("running")


def test_quantities():
    assert list(map(quantities.seconds, ("90", "1.5m", "1h 30min", "2D"))) == [90, 90, 5400, 172800]
    assert list(map(quantities.size, ("512m", "1.5 GiB", "20000000"))) == [512 << 20, 3 << 29, 20_000_000]
    assert quantities.apportion(quantities.shares("a=50%, b=50, c=0"), 5) == {"a": 3, "b": 2, "c": 0}


@pytest.mark.parametrize("parse", [quantities.seconds, quantities.size, quantities.shares])
@pytest.mark.parametrize("text", ["", "0", "-5", "1e999", "5ms", "9" * 400, "a=1,a=2", "a=0"])
def test_nonsense_is_refused(parse, text):
    with pytest.raises(UsageError, match=r"Write it like|like frontier"):
        parse(text)


def test_a_clock_that_is_set_back_gives_no_negative_time():
    lane = Lane("A", LaneSpec("command", None, "bubblewrap"), "", started=1000.0, seconds=5.0)
    assert (lane.elapsed(1002.0), lane.stopped_at(10.0).seconds) == (7.0, 5.0)


@given(st.text(alphabet="0123456789. =,%smhdkgib-e٣²", max_size=12))
def test_any_text_is_a_quantity_or_a_refusal(text):
    for parse in (quantities.seconds, quantities.size, quantities.shares):
        with contextlib.suppress(UsageError):
            assert parse(text)
