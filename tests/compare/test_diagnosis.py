import pytest

from fanlane.compare.diagnosis import diagnose
from fanlane.ecosystems.installing import installs_after
from fanlane.model.check import Check, Failure
from fanlane.protocol.trouble import in_run, remedy

FILES, LEFT_OUT = ["pyproject.toml", "uv.lock", "package.json", "pnpm-lock.yaml"], ["app/local.py", "my data/", ".env"]
AGAIN = "fanlane check 7 --lanes"


@pytest.mark.parametrize(
    ("output", "step"),
    [
        ("ModuleNotFoundError: No module named 'requests'", f"uv sync && {AGAIN}"),
        ("ModuleNotFoundError: No module named 'app.local'", f"{AGAIN} --include app/local.py"),
        ("Error: Cannot find package 'vite'", f"pnpm install && {AGAIN}"),
        ("sh: 1: vitest: not found", f"pnpm install && {AGAIN}"),
        ("sh: 1: bazel: not found", f"{AGAIN} --check COMMAND"),
        ("No such file or directory: 'my data/rows.csv'", f"{AGAIN} --include 'my data'"),
        ("\nfanlane: files.example.test was denied. To allow it", f"uv sync && {AGAIN}"),
        ('connection to server at "127.0.0.1", port 5432 failed: Connection refused', f"{AGAIN} --allow-port 5432"),
        ("KeyError: 'DATABASE_URL'", f"{AGAIN} --check COMMAND"),
    ],
)
def test_a_base_that_cannot_run_gets_one_step(output, step):
    trouble = diagnose(Check("error", "no tests ran", output=output), FILES, LEFT_OUT)
    assert in_run(trouble, "7").endswith(f"Run: {step}")
    assert remedy(trouble, "7").arguments["lanes"]


@pytest.mark.parametrize(
    "base",
    [
        Check("failed", "", 9, 1, (Failure("one", message="No module named 'optional'"),)),
        Check("failed", "", 0, 1, (Failure("the bug", message="assert 1 == 2"),)),
        Check("failed", "exit code 1"),
    ],
)
def test_a_base_that_only_fails_is_no_trouble(base):
    assert diagnose(base, FILES, LEFT_OUT) is None


def test_a_workspaces_package_is_installed_where_its_lock_file_is():
    changed = ["web/a/package.json", "api/requirements-dev.txt", "README.md"]
    assert installs_after(changed, ["web/pnpm-lock.yaml", "other/yarn.lock", *changed]) == {
        ("web", "pnpm install"): ["web/a/package.json"],
        ("api", "pip install -r requirements-dev.txt"): ["api/requirements-dev.txt"],
    }
