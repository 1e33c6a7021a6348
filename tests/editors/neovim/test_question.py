"""The referee and the question, which part the best lanes."""

from tests.editors.neovim.neovim import on_the_oldest
from tests.support.contradiction import contradict


@on_the_oldest
def test_a_referee_takes_a_side_and_the_answer_to_the_question_overrules_it(neovim, user):
    contradict(user)
    editor = neovim("shop.py", size=(140, 60))
    editor.command("Fanlane")
    editor.sees("contradict each other.*To start one, :Fanlane referee")
    editor.command("Fanlane referee")
    editor.sees("the shell command that referees")
    editor.type("cp spare test_sign.py; echo I like A<CR>")
    editor.sees(r"Pick: lane A(?s:.*)The lanes differ on test_sign(?s:.*)does not count:\s+│ I like A")
    editor.sees(r"expect the right thing\? To answer, :Fanlane question(?s:.*)2 != -2")
    editor.command("Fanlane question")
    editor.sees(r"size\(-2\), -2\)")
    editor.command("Fanlane actions")
    editor.choose("No: side with lane B")
    editor.sees("Pick: lane B")
