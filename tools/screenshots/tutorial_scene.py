"""What the scripted model has each agent do to itsdangerous in docs/tutorial.md. Codex's fix is wrong on purpose."""

import shlex

TASK = "Let max_age be a timedelta as well as a number of seconds"
FOLLOW_UP = "Update the type hints too"

SOURCE, TESTS = "src/itsdangerous/timed.py", "tests/test_itsdangerous/test_timed.py"
_IMPORT = "from datetime import timezone"
_COMMENT = "        # Check timestamp is not older than max_age"
_NEXT_TEST = "    def test_return_timestamp(self, signer, ts):"
_PYTEST = "run .venv/bin/python -m pytest -q tests/test_itsdangerous/test_timed.py"


def _insert(agent, path, line, before):
    new = before + line
    # Codex's edit is a patch, in which every new line starts with a plus.
    return f"edit {shlex.join([path, line, new.replace('\n', '\n+') if agent == 'codex' else new])}"


def _fix(agent, seconds):
    conversion = f"        if isinstance(max_age, timedelta):\n            max_age = max_age.{seconds}\n\n"
    return [
        _insert(agent, SOURCE, _IMPORT, before="from datetime import timedelta\n"),
        _insert(agent, SOURCE, _COMMENT, before=conversion),
    ]


def _test(agent, name, age, limit):
    test = f"""    def {name}(self, signer, freeze):
        signed = signer.sign("value")
        freeze.tick(timedelta({age}))
        assert signer.unsign(signed, max_age=timedelta({limit})) == b"value"

"""
    return _insert(agent, TESTS, _NEXT_TEST, before=test)


_STEPS = {
    "claude": [*_fix("claude", "total_seconds()"), _test("claude", "test_max_age_in_days", "days=1", "days=2")],
    "codex": [*_fix("codex", "seconds"), _test("codex", "test_max_age_timedelta", "seconds=5", "seconds=10")],
    "gemini": _fix("gemini", "total_seconds()"),
}
SCRIPTS = {
    TASK: "".join(
        f"<<{agent}: {step}>>"
        for agent, steps in _STEPS.items()
        for step in [*steps, _PYTEST, "say max_age now takes a timedelta, and the tests pass."]
    ),
    FOLLOW_UP: f"<<run sed -i 's/max_age: int | None/max_age: float | timedelta | None/' {SOURCE}>>",
}
