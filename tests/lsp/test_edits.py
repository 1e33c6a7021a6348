"""The shape of text edits, against a model of each kind of buffer."""

from hypothesis import given, settings
from hypothesis import strategies as st

from fanlane.lsp.client import Abilities
from fanlane.lsp.edits import text_edits, why_not_in_buffer

TEXTS = st.lists(st.sampled_from(["a", "b", "é😀", "\n", "\n"]), max_size=12).map("".join)


@settings(max_examples=500)
@given(TEXTS, TEXTS, st.sampled_from(["\n", "\r\n"]), st.booleans(), st.sampled_from(["utf-8", "utf-16", "utf-32"]))
def test_edits_give_the_wanted_text_and_name_only_places_that_exist(before, after, ending, holds_lines, encoding):
    can = Abilities(False, False, holds_lines, False, False, False, True, False, encoding)
    old, new = (text.replace("\n", ending).encode() for text in (before, after))
    if why_not_in_buffer(old, new, can):
        return
    # Vim's buffers have no place after the final newline.
    lines = (before.removesuffix("\n") if holds_lines else before).split("\n")

    def offset(place):
        line = lines[place.line]
        column = next(index for index in range(len(line) + 1) if can.width(line[:index]) == place.character)
        return sum(len(each) + 1 for each in lines[: place.line]) + column

    text = before
    for edit in reversed(text_edits(old, new, can)):
        text = text[: offset(edit.range.start)] + edit.new_text.replace(ending, "\n") + text[offset(edit.range.end) :]
    assert text == after
