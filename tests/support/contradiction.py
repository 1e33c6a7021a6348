"""A run whose two lanes each fail the other's test."""

TESTS = (
    "import unittest, shop\n\nclass T(unittest.TestCase):\n    def test_zero(self):\n        assert not shop.size(0)\n"
)


def contradict(user, folder="."):
    """For -2, A returns -2 and B returns 2. Each follow-up is a shell command. `spare` sides with A."""

    def lane(body, result):
        test = f"    def test_negative(self):\\n        self.assertEqual(shop.size(-2), {result})\\n"
        edit = f"sed -i 's/0/{body}/' shop.py; printf '{test}' >> test_shop.py"
        return f'cd {folder}; if [ "$FANLANE_TASK" = "a task" ]; then {edit}; else eval "$FANLANE_TASK"; fi'

    user.write({f"{folder}/shop.py": "def size(n):\n    return 0\n", f"{folder}/test_shop.py": TESTS})
    user.write({f"{folder}/spare": spare_test(-2)})
    return user.run(
        lane("n", -2), lane("abs(n)", 2), options=("--check", f"python3 -B -m unittest discover -s {folder}")
    )


def spare_test(size):
    """A file for a referee to copy, which expects that size of -2."""
    return TESTS.replace("zero", "sign").replace("assert not shop.size(0)", f"assert shop.size(-2) == {size}")
