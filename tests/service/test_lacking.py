"""A need that the user has met by hand is no longer pointed out."""

import pytest

from fanlane.review.draft import Draft
from fanlane.service.review.lacking import lacking_use
from fanlane.service.review.needs import Unmet
from tests.support.reviewing import Review

BASE = "top\n1\n2\n3\nshow(s)\n"


def use_after_typing(text, needed="from text import tidy"):
    lane = BASE.replace("top\n", f"top\n{needed}\n").replace("show(s)", "show(tidy(s))")
    review = Review({"f": BASE.encode()}, {"A": {"f": lane.encode()}})
    review.accept(review.placed()[1].id)
    review.tree["f"] = text.encode() + review.tree["f"]
    needed, needing = review.placed()
    return lacking_use(Unmet(needing, needed, "A", ("tidy",)), Draft(review, review.blobs), review.placed())


@pytest.mark.parametrize(
    "line",
    [
        "def tidy(text):",
        "tidy = str.strip",
        "from mine import other, tidy",
        "from mine import (\n    other,\n    tidy,\n)",
        "export const tidy = (s) => s;",
        "func (t *Text) tidy(s string) string {",
        "pub fn tidy(s: &str) -> String {",
        "static char *tidy(char *s)",
        "  private String tidy(String s) {",
    ],
)
def test_a_definition_of_the_users_own_meets_it(line):
    assert use_after_typing(f"{line}\n") is None


@pytest.mark.parametrize("line", ["x = tidy(y)", "return tidy(y);", "if tidy(y) {", "map(\n  tidy,\n)", "# def tidy"])
def test_another_use_does_not(line):
    assert use_after_typing(f"{line}\n") == (("tidy",), 5 + line.count("\n"), "show(", "tidy")


def test_the_needed_lines_at_another_place_meet_it():
    assert use_after_typing("", '#include "text.h"')
    assert use_after_typing('#include "text.h"\n', '#include "text.h"') is None
