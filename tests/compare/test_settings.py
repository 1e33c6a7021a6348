"""Files that hold the tests' settings among others."""

import json

import pytest

from fanlane.compare.lines import text_of
from fanlane.compare.parts import crossed, part
from tests.compare.projects import Project

FORMS = {
    "package.json": '{"main": "CODE", "scripts": {"build": "CODE", "test": "TESTS"}, "jest": {"roots": ["TESTS"]}}',
    "pyproject.toml": "[tool.pytest.ini_options]\ntestpaths = [\n  'TESTS',\n]\n[project]\nname = 'CODE'\n",
    "setup.cfg": "[metadata]\nname = CODE\n[tool:pytest]\naddopts = TESTS\n",
    "Makefile": "all:\n\tcc CODE\ntest: all\n\t./TESTS\n",
}


@pytest.mark.parametrize("name", FORMS)
def test_only_the_test_settings_move_between_lanes(name):
    def version(owner):
        return FORMS[name].replace("CODE", f"{owner}-code").replace("TESTS", f"{owner}-tests")

    def owners(author, target):
        (change,) = crossed(author, target, project.blobs).changes
        text = text_of(change.new, project.blobs)
        return [each for kind in ("tests", "code") for each in ("base", "one", "two") if f"{each}-{kind}" in text]

    project = Project({name: version("base")})
    one, two = (part(project.work({name: version(each)}), project.blobs, "make test") for each in ("one", "two"))
    assert [owners(None, one), owners(one, None), owners(one, two)] == [
        ["base", "one"],
        ["one", "base"],
        ["one", "two"],
    ]


async def test_a_fix_beside_the_test_script_is_no_regression():
    def package(main, options):
        return json.dumps({"main": main, "scripts": {"test": f"true {options}"}})

    project = Project({"old.js": "", "package.json": package("old.js", "")})
    edit = {"old.js": None, "new.js": "", "package.json": package("new.js", "--verbose")}
    evidence, _ = await project.compare({"A": edit}, "test -e $(grep -o '[a-z]*[.]js' package.json)")
    assert evidence.lanes["A"].original.state == "passed"
