"""Code as it is shown: all that would be applied can be seen, or is said to be left out."""

from types import SimpleNamespace

import pytest

from fanlane.model.text import one_line, printable
from fanlane.views import display


def shown(old, new, crlf=False):
    hunk = SimpleNamespace(kind="lines", old_text=old, new_text=new, crlf=crlf, left_out="")
    added = display.sides(hunk, 3)[1]
    return [*added.lines, *filter(None, [added.mark]), *display.remarks(hunk)]


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("a\n", "x = 2" + " " * 2100 + "; hidden()\n", ["x = 2[… 2,100 blanks …]; hidden()"]),
        ("a\n", "a" * 3000 + "end\n", ["a" * 800 + "[… 2,003 more characters …]" + "a" * 197 + "end"]),
        ("a\n", "1\n2\n3\n4\n5\n", ["1", "2", "3", "… and 2 more lines"]),
        ("a\n", "a \t\n", ["a·→", "Changes only whitespace at the ends of lines"]),
        ("a\n", "a", ["a", "No newline at end of file"]),
        ("a\u200b\n", "a\n", ["a", r"Removes invisible characters: \u200b"]),
        ("\ufeffa\n", "\ufeffb\n", ["b"]),
        ("a\n", r"\u200b" + "\n", [r"\u200b"]),
    ],
)
def test_a_cut_or_a_change_that_cannot_be_seen_is_marked(old, new, lines):
    assert shown(old, new) == lines


@pytest.mark.parametrize(
    "character", "\r\x1b\x0c\x85\xa0\xad\u200b\u200d\u202e\u2066\u2028\u3164\ufe0f\ufeff\U000e0041"
)
def test_an_invisible_character_is_spelled_out_in_every_form(character):
    new = f"is{character}admin\n"
    line, remark = shown("a\n", new)
    forms = [
        line,
        display.sample("", new),
        display.patch(f"@@ -1 +1 @@\n-a\n+{new}"),
        display.file_sides("a\n", new)[1],
    ]
    escape = remark.removeprefix("Has invisible characters, spelled out here: ")
    assert all(f"is{escape}admin" in form and character not in form for form in forms)


@pytest.mark.parametrize("text", ["👩\u200d💻", "❤\ufe0f", "1\ufe0f\u20e3", "می\u200cخواهم", "日本\u3000語"])
def test_characters_that_spell_a_word_or_an_emoji_stay(text):
    assert shown("a\n", text + "\n") == [text] == [printable(text)]


def test_crlf_is_pointed_out_only_where_it_is_not_the_files_own_style():
    assert shown("a\r\n", "b\r\n", crlf=True) == ["b"]
    assert shown("a\n", "b\r\n")[0] == r"b\x0d"
    assert display.patch("@@ -1 +1 @@\n-a\r\n+b\r\n") == "@@ -1 +1 @@\n-a\n+b\n"
    assert display.patch("@@ -1 +1 @@\n-a\n+a\r\n").endswith("-a\n+a\\x0d\n")


def test_an_editors_own_diff_cannot_look_past_a_change_of_indentation():
    assert display.file_sides("if a:\n  b\n  c\n", "if a:\n  b\nc\n") == ("if a:\n  b\n··c\n", "if a:\n  b\nc\n")


def test_padding_hides_nothing_from_a_summary():
    text = "x = 2" + " " * 5000 + "; hidden()"
    assert (one_line(text, 70), display.sample("", text)) == ("x = 2 ; hidden()", "+ x = 2…")
