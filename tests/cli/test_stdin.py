import pytest


@pytest.mark.parametrize(
    ("feeding", "cause"),
    [
        ("printf 'a\\0b' |", "NUL"),
        ("printf 'caf\\351' |", "not UTF-8, at byte 4"),
        ("yes |", "at most"),
        ("<&-", "empty"),
    ],
)
def test_a_task_on_stdin_that_is_not_text_is_refused_with_the_cause(user, feeding, cause):
    user.commit({"f": "f\n"})
    said = user.sh(f"{feeding} '{user.program}' run - --command true 2>&1 || echo status $?")
    assert cause in said and said.endswith("status 2\n")
