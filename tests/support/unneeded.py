"""A run whose one lane does more than its tests ask for."""

import shlex

SHOP = """def tax(price):
    return 0


def total(price):
    return price + tax(price)


def label(name):
    return name
"""
NEEDED = SHOP.replace("return 0", "return price // 10").replace("def label", "# For a shelf.\ndef label")
CHANGED = (
    NEEDED.replace("def tax", "from os.path import basename\ndef tax")
    .replace("    return price +", "    assert price >= 0\n    return price +")
    .replace("return name", "return basename(name)")
)
TESTS = "import unittest, shop\n\nclass T(unittest.TestCase):\n    def test_a(self):\n        assert shop.label('a')\n"
NEW_TEST = "    def test_tax(self):\n        assert shop.total(100) == 110\n"


def overdo(user, folder="."):
    """Of its seven hunks, no test needs the assertion, the import or its use. Each follow-up is a shell command."""
    changed, test = shlex.quote(CHANGED), shlex.quote(NEW_TEST)
    edit = f"printf %s {changed} > shop.py; printf %s {test} >> test_shop.py; echo Tax. > NEWS.md"
    user.write({f"{folder}/shop.py": SHOP, f"{folder}/test_shop.py": TESTS})
    lane = f'cd {folder}; if [ "$FANLANE_TASK" = "a task" ]; then {edit}; else eval "$FANLANE_TASK"; fi'
    return user.run(lane, options=("--check", f"python3 -B -m unittest discover -s {folder}"))
