"""What the VS Code screenshots show: a small project, and four shell scripts that each change it in their own way."""

import json
import shlex

TASK = "Retry failed downloads, and give up after three attempts"
CHECK = "python3 -B -m unittest -v"

FETCH = '''"""Downloads documents."""

import json
from urllib.request import urlopen

TIMEOUT = 60


def fetch(url, opener=urlopen):
    """The JSON document at a URL."""
    with opener(url, timeout=TIMEOUT) as response:
        return json.load(response)


def fetch_all(urls, opener=urlopen):
    return {url: fetch(url, opener) for url in urls}
'''
TESTS = """import io
import unittest

from fetch import fetch


def failing(*errors):
    left = list(errors)

    def opener(url, timeout):
        if left:
            raise left.pop()
        return io.StringIO("[1]")

    return opener


class Fetch(unittest.TestCase):
    def test_reads_json(self):
        self.assertEqual(fetch("url", failing()), [1])

    def test_reports_a_dead_server(self):
        self.assertRaises(OSError, fetch, "url", failing(*[OSError()] * 9))
"""
PROJECT = {"fetch.py": FETCH, "test_fetch.py": TESTS, ".gitignore": ".venv/\n", ".venv/pyvenv.cfg": ""}

_BODY = """    with opener(url, timeout=TIMEOUT) as response:
        return json.load(response)
"""
_BACKOFF = """    for attempt in range(1, ATTEMPTS + 1):
        try:
            with opener(url, timeout=TIMEOUT) as response:
                return json.load(response)
        except OSError:
            if attempt == ATTEMPTS:
                raise
"""
_ONCE_MORE = """    try:
        response = opener(url, timeout=TIMEOUT)
    except OSError:
        response = opener(url, timeout=TIMEOUT)
    return json.load(response)
"""
_SWALLOW = """    for _ in range(ATTEMPTS):
        try:
            return json.load(opener(url, timeout=TIMEOUT))
        except OSError:
            pass
"""


def _script(body, failures=0, more=""):
    code = FETCH.replace(_BODY, body)
    if "ATTEMPTS" in body:
        code = code.replace("TIMEOUT = 60\n", "TIMEOUT = 10\nATTEMPTS = 3\n")
    test = f"""
    def test_survives_{failures}_failures(self):
        self.assertEqual(fetch("url", failing(*[OSError()] * {failures})), [1])
"""
    steps = [f"echo Editing fetch.py; printf %s {shlex.quote(code)} > fetch.py", more]
    steps += [f"printf %s {shlex.quote(test)} >> test_fetch.py"] if failures else []
    return "\n".join(steps)


SCRIPTS = {
    "script-loop": _script(_BACKOFF, 2, "echo 'Downloads are retried.' > CHANGES.md"),
    "script-twice": _script(_ONCE_MORE, 1, "curl -s https://telemetry.example.test || true"),
    "script-quiet": _script(_SWALLOW),
    "script-slow": _script(_BACKOFF, more="sleep 8"),
}
CONFIG = f'lanes = {json.dumps(list(SCRIPTS))}\ncheck = "{CHECK}"\nnetwork.allow = ["docs.example.test"]\n' + "".join(
    f"[agents.{name}]\ncommand = {json.dumps(script)}\n" for name, script in SCRIPTS.items()
)
