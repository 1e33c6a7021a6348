import subprocess
import sys

import pytest

AS_ON_WINDOWS = """import runpy, sys
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "termios", "pwd", "resource"]))
runpy.run_module("fanlane", run_name="__main__")"""


@pytest.mark.parametrize("command", ["run", "lsp", "--version"])
def test_native_windows_is_told_at_once_to_use_wsl(command):
    done = subprocess.run([sys.executable, "-c", AS_ON_WINDOWS, command], capture_output=True, text=True, input="")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("fanlane does not run on Windows itself, but in WSL2.")
