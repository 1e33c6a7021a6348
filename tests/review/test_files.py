import pytest

from fanlane.model.files import Mode
from fanlane.review.accept import Conflict
from tests.support.reviewing import Review, lines

TEXT = lines("a b c d e f g h")


def summaries(review):
    return [(each.path, getattr(each.offer.hunk, "summary", "lines")) for each in review.placed()]


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (b"\0a", b"\0b", "it is binary"),
        (b"a\ncaf\xe9\n", b"b\ncaf\xe9\n", "it is not UTF-8"),
        (b"a\nb\r\r\n", b"a\r\nB\r\r\n", "its line endings change"),
        (b"a\r\nb\r\n", b"a\nb\r\n", "its line endings change"),
        (b"a\n", b"\xef\xbb\xbf", "its byte order mark changes"),
        pytest.param(b"a\n", b"a\n" * 5_000_000, "it is larger than 8 MB", id="large"),
    ],
)
def test_whole_file_decisions_say_why(before, after, reason):
    review = Review({"f": before}, {"A": {"f": after}})
    assert summaries(review)[0][1].endswith(reason)
    assert review.accept("A") == after


def test_a_line_added_to_a_crlf_file_gets_its_ending():
    review = Review({"f": b"a\r\nb\r\n"}, {"A": {"f": b"a\r\nnew\nb\r\n"}})
    assert review.accept("A") == b"a\r\nnew\r\nb\r\n"
    assert "CRLF" in review.cuts["A"].notes[0]


def test_a_mixed_file_keeps_every_byte():
    review = Review({"f": b"a\r\nb\nc\r\n"}, {"A": {"f": b"a\r\nb\nnew\nc\r\n"}})
    assert summaries(review) == [("f", "lines")]
    assert review.accept("A") == b"a\r\nb\nnew\nc\r\n"


def test_a_rename_takes_the_users_edits_and_other_lanes_hunks_along():
    review = Review({"f": TEXT}, {"A": {"g": TEXT.replace(b"a", b"A")}, "B": {"f": TEXT.replace(b"h", b"H")}})
    review.type("a b c mine e f g h")
    review.accept("A")
    assert [each.path for each in review.placed("B")] == ["g"]
    review.accept("B")
    assert review.tree == {"g": lines("A b c mine e f g H")}


def test_a_rename_does_not_overwrite():
    review = Review({"f": TEXT}, {"A": {"g": TEXT}}, now={"f": TEXT, "g": b"mine"})
    with pytest.raises(Conflict, match="g exists"):
        review.accept("A")


def test_mode_and_content_are_separate_decisions():
    review = Review({"f": b"\0a"}, {"A": {"f": (Mode.EXECUTABLE, b"\0b")}})
    mode, content = review.placed()
    assert review.accept(mode.id) == (Mode.EXECUTABLE, b"\0a")
    assert review.accept(content.id) == (Mode.EXECUTABLE, b"\0b")


def test_deleting_an_edited_file_needs_the_users_word():
    review = Review({"f": TEXT}, {"A": {}}, now={"f": TEXT + b"mine\n"})
    assert review.states() == ["conflict"]
    assert review.accept("A", theirs=True) is None
    assert review.undo() == TEXT + b"mine\n"


def test_hunks_of_a_deleted_file_can_bring_it_back():
    review = Review({"f": lines("a b c")}, {"A": {"f": lines("A b C")}}, now={})
    assert review.states() == ["conflict", "conflict"]
    assert review.accept("A", theirs=True) == lines("A b C")


def test_a_new_file_stays_accepted_when_edited_and_returns_when_removed():
    review = Review({}, {"A": {"f": b"one\n"}, "B": {"f": b"two\n"}})
    review.accept("A")
    review.type("one more")
    assert (review.states("A"), review.states("B")) == (["accepted"], ["conflict"])
    del review.tree["f"]
    assert review.states() == ["pending", "pending"]


@pytest.mark.parametrize("pattern", ["out/{0}.js", "out/{1}/{0}.js", "{0}.js", "src/{0}.js"])
def test_bulk_is_folded_and_real_work_is_not(pattern):
    mass = {pattern.format(number, number % 30): b"%d" % number for number in range(900)}
    lane = {"src/app.py": b"new\n", "src/added.py": b"x\n", "NOTES.md": b"y\n", **mass}
    review = Review({"src/app.py": b"old\n"}, {"A": lane})
    folded = [summary for _, summary in summaries(review) if summary.startswith("900 new files")]
    assert len(folded) == 1
    assert {"NOTES.md", "src/added.py", "src/app.py"} < {path for path, _ in summaries(review)}
    review.accept("A")
    assert review.tree == lane
    assert set(review.states()) == {"accepted"}


def test_flags():
    lane = {
        "pkg/.envrc": b"x\n",
        "pkg/.github/workflows/ci.yml": b"x\n",
        "pkg/package.json": b'{"postinstall": "x"}\n',
        "pkg/id": b"-----BEGIN RSA PRIVATE" + b" KEY-----\n",
        "pkg/plain.py": b"x\n",
        "pkg-two/b": b"x\n",
    }
    flags = {each.path: each.offer.hunk.flags for each in Review({}, {"A": lane}, folder="pkg").placed()}
    assert flags == {
        "pkg/.envrc": ("runs-on-host",),
        "pkg/.github/workflows/ci.yml": ("runs-on-host",),
        "pkg/package.json": ("runs-on-host",),
        "pkg/id": ("secret",),
        "pkg/plain.py": (),
        "pkg-two/b": ("outside-folder",),
    }
