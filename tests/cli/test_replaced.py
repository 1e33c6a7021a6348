"""fanlane is removed or upgraded while it runs."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from fanlane.runner.installation import REPLACED
from tests.support.editor import JsonRpcException
from tests.support.user import FANLANE


@pytest.fixture
def code(user):
    """The folder of a copy of fanlane's code, which the user runs."""
    folder, venv = user.root / "code", user.root / "venv"
    for package in map(Path, ("server/fanlane", "providers/fanlane_providers")):
        shutil.copytree(package, folder / package.name)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "copy.pth").write_text(f"{folder}\n{sysconfig.get_path('purelib')}\n")
    program = venv / "bin/fanlane"
    program.write_text(f"#!{venv}/bin/python\nfrom fanlane.cli import main\nmain()\n")
    program.chmod(0o755)
    user.program = str(program)
    yield folder
    user.program = FANLANE


async def test_lanes_and_the_editor_name_the_cause_and_no_work_is_lost(user, code, open_editor):
    user.commit({"f": "f\n"})
    first = "echo paid > work; echo written; until test -e ~/go; do sleep 0.05; done"
    user.run(first, "echo late > work", options=("--detach", "--parallel", 1, "--check", "true"))
    user.wait_for(lambda lanes: lanes[0]["action"] == "written")
    editor = await open_editor()
    await editor.do("status", run="1")
    shutil.rmtree(code)
    user.program = FANLANE
    (home,) = user.state.glob("runs/1/**/A/home")
    (home / "go").touch()

    run = user.status("--wait")
    assert "bug" not in str(run)
    assert user.hunk("paid")["lanes"] == ["A"]
    assert REPLACED in run["lanes"][1]["reason"]
    with pytest.raises(JsonRpcException, match=REPLACED):
        await editor.do("run", task="a task", commands=["true"])


def test_a_failure_is_not_blamed_on_code_that_is_still_there(user):
    user.commit({"f": "f\n"})
    assert REPLACED not in user.run("exit 3", status=1)["lanes"][0]["reason"]
