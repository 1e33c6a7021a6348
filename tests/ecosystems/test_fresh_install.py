"""What is installed, and which image is made, for lanes that have none of this machine's dependencies."""

from pathlib import Path

import pytest

from fanlane.ecosystems.checks.command import detect_command
from fanlane.ecosystems.checks.folder import Folder
from fanlane.ecosystems.checks.fresh_install import inputs_digest, install_steps, languages, python_version
from fanlane.ecosystems.devcontainer import find_devcontainer

PACKAGE = '{"scripts": {"test": "vitest"}, "devDependencies": {"vitest": "1"}}'
TEST = "def test_it(): pass\n"


def project(files, installed=None):
    return Folder(Path("/nowhere"), "", list(files), lambda path: files.get(path, "").encode(), {}, installed)


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"a.sh": "", "package.json": "{}", "requirements.txt": "# none\n", "go.mod": ""}, {}),
        ({"test_a.py": TEST}, {"": "pytest"}),
        ({"pyproject.toml": "[project.optional-dependencies]\ndev = []\ntest = []"}, {"": "-e '.[test]'"}),
        ({"pyproject.toml": '[dependency-groups]\ndev = [{include-group = "a"}]\na = ["b>1", {include-group = "dev"}]'},
         {"": "check 'b>1' &&"}),
        ({"setup.py": "extras_require={'tests': []}", "requirements-dev.txt": "a"},
         {"": "-e '.[tests]' -r requirements-dev.txt"}),
        ({"pyproject.toml": "[project]", "uv.lock": "", "a/pyproject.toml": "[project]"}, {"": "uv sync"}),
        ({"pnpm-workspace.yaml": "", "package.json": PACKAGE, "a/package.json": PACKAGE}, {"": "pnpm install"}),
        ({"api/requirements.txt": "a", "api/test_a.py": TEST, "web/package.json": PACKAGE, "web/yarn.lock": ""},
         {"api": "-r requirements.txt", "web": "yarn install"}),
        ({"Cargo.toml": "[dev-dependencies]", "examples/a/package.json": PACKAGE}, {"": "cargo fetch"}),
    ],
)  # fmt: skip
def test_each_package_is_installed_by_its_own_tool(files, wanted):
    steps = install_steps(project(files))
    assert [step.folder for step in steps] == list(wanted)
    assert all(wanted[step.folder] in step.command for step in steps), steps


def test_the_check_uses_what_will_be_installed():
    files = {"api/requirements.txt": "a", "api/test_a.py": TEST, "web/package.json": PACKAGE, "web/yarn.lock": ""}
    command = detect_command(project(files, installed=("api",)))
    assert "cd api && .venv/bin/python -m pytest" in command and "(cd web && " in command
    assert languages(project(files)) == ["Python", "JavaScript"]


def test_only_a_change_that_an_install_would_see_asks_for_another():
    def digest(**changed):
        root = project({"setup.py": "", "a.py": "", "a.c": "", "uv.lock": ""} | changed)
        return inputs_digest(root, install_steps(root))

    assert [name for name in ("setup.py", "a.py", "a.c", "uv.lock") if digest(**{name: "x"}) == digest()] == ["a.py"]


@pytest.mark.parametrize(
    ("allowed", "pinned", "version"),
    [(">=3.8", "", "3.12"), (">=3.13", "", "3.13"), (">=3.9, <3.12", "", "3.11"), (">=3.8", "3.10.4\r\n", "3.10")],
)
def test_the_images_python_suits_the_project(allowed, pinned, version):
    files = {"pyproject.toml": f'[project]\nrequires-python = "{allowed}"', ".python-version": pinned}
    assert python_version(project(files)) == version


@pytest.mark.parametrize(
    ("text", "image", "problem"),
    [
        (
            '\ufeff// é\r\n{\r\n"image": " a.test/b/c:1-3.12 ", /* // */ "x": "https://y",\r\n}\r\n',
            "a.test/b/c:1-3.12",
            "",
        ),
        ('{"build": {"dockerfile": "Dockerfile"}}', None, "has no"),
        ('{"image": "a\\nRUN b"}', None, "not the plain name"),
        ('{"image": "dir:/Users/me"}', None, "not the plain name"),
        ('{"image": "${localEnv:IMAGE}"}', None, "not the plain name"),
        ('{"image": ', None, "not valid"),
        ("[" * 100_000, None, "not valid"),
    ],
    ids=range(7),
)
def test_a_devcontainer_gives_a_plain_name_or_a_reason(tmp_path, text, image, problem):
    (tmp_path / ".devcontainer.json").write_text(text)
    found = find_devcontainer(tmp_path)
    assert found.image == image and problem in found.problem
