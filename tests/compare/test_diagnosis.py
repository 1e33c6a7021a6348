import pytest

from fanlane.cli.next_steps import advice
from fanlane.compare.diagnosis import diagnose
from fanlane.ecosystems.installing import installs_after, module_command
from fanlane.model.check import Check, Failure
from fanlane.views.base_failure import in_run, remedy

FILES, LEFT_OUT = ["pyproject.toml", "uv.lock", "package.json", "pnpm-lock.yaml"], ["app/local.py", "my data/", ".env"]
AGAIN = "fanlane check 7 --lanes"


@pytest.mark.parametrize(
    ("output", "step"),
    [
        ("ModuleNotFoundError: No module named 'requests'", f"uv sync && {AGAIN}"),
        ("ModuleNotFoundError: No module named 'app.local'", f"{AGAIN} --include app/local.py"),
        ("Error: Cannot find package 'vite'", f"pnpm install && {AGAIN}"),
        ("sh: 1: vitest: not found", f"pnpm install && {AGAIN}"),
        ("sh: 1: bazel: not found", f"{AGAIN} --check CHECK"),
        ("No such file or directory: 'my data/rows.csv'", f"{AGAIN} --include 'my data'"),
        ("\nfanlane: files.example.test was denied. To allow it", f"uv sync && {AGAIN}"),
        ('connection to server at "127.0.0.1", port 5432 failed: Connection refused', f"{AGAIN} --allow-port 5432"),
        ("KeyError: 'DATABASE_URL'", f"{AGAIN} --check CHECK"),
    ],
)
def test_a_base_that_cannot_run_gets_one_step(tmp_path, output, step):
    trouble = diagnose(Check("error", "no tests ran", output=output), tmp_path, FILES, LEFT_OUT)
    install, _, again = step.rpartition(" && ")
    assert trouble.install == install and install in in_run(trouble, "7")
    assert advice([remedy(trouble, "7")])[0].endswith(again)


@pytest.mark.parametrize(
    "base",
    [
        Check("failed", "", 9, 1, (Failure("one", message="No module named 'optional'"),)),
        Check("failed", "", 0, 1, (Failure("the bug", message="assert 1 == 2"),)),
        Check("failed", "exit code 1"),
    ],
)
def test_a_base_that_only_fails_is_no_trouble(tmp_path, base):
    assert diagnose(base, tmp_path, FILES, LEFT_OUT) is None


def test_a_workspaces_package_is_installed_where_its_lock_file_is(tmp_path):
    changed = ["web/a/package.json", "api/requirements-dev.txt", "README.md"]
    assert installs_after(changed, tmp_path, ["web/pnpm-lock.yaml", "other/yarn.lock", *changed]) == {
        ("web", "pnpm install"): ["web/a/package.json"],
        ("api", "pip install -r requirements-dev.txt"): ["api/requirements-dev.txt"],
    }


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (
            {"requirements-mypy.txt": "mypy", "requirements/test.txt": "pytest>=8"},
            "pip install -r requirements/test.txt",
        ),
        (
            {"pyproject.toml": 'project.optional-dependencies.tests = ["pytest"]', ".venv/pyvenv.cfg": "uv = 1"},
            "uv pip install -e '.[tests]'",
        ),
        ({"pyproject.toml": "project = 3", "venv/pyvenv.cfg": ""}, "venv/bin/python -m pip install -e ."),
    ],
)
def test_pip_is_given_the_list_that_names_the_missing_module(tmp_path, files, command):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert module_command("pytest", tmp_path, files) == command
