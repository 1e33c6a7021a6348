import pytest

from fanlane.views import markdown
from tools.generate_types import generated


@pytest.mark.parametrize("path", generated(), ids=lambda path: path.name)
def test_generated_files_are_current(path):
    assert path.read_text() == generated()[path], "run ./dev types"


def test_text_stays_text_in_markdown():
    assert markdown.escaped("[a](b) <i> *c* _d_ snake_case |") == r"\[a\](b) \<i> \*c\* \_d\_ snake_case \|"
    assert markdown.fenced("```\n# out", "diff") == "````diff\n```\n# out\n````"
