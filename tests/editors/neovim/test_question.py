"""The question that parts the best lanes."""

from tests.support.contradiction import contradict


def test_the_question_is_read_and_answered(neovim, user):
    contradict(user)
    editor = neovim("shop.py", size=(140, 60))
    editor.command("Fanlane")
    editor.sees(r"expect the right thing\? To answer, :Fanlane question(?s:.*)2 != -2")
    editor.command("Fanlane question")
    editor.sees(r"size\(-2\), -2\)")
    editor.command("Fanlane actions")
    editor.choose("No: side with lane B")
    editor.sees("Pick: lane B")
