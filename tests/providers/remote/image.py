"""The tests' small image, with the system's Python added for the agent."""

import functools
import io
import re
import subprocess
import tarfile
from pathlib import Path

from tests.support import image

NAME = "localhost/fanlane-pool-test"
_PACKAGES = "asyncio collections concurrent ctypes encodings importlib json lib-dynload logging re urllib __pycache__"
_UNUSED = re.compile(r"\.opt-\d|_test|_codecs_|curses|_dbm|_sqlite|_tkinter|nis\.|readline|pydoc|turtle")


@functools.cache
def archive(more=()):
    python = Path("/usr/bin/python3").resolve()
    library = Path("/usr/lib", python.name)
    files = [*library.glob("*.py"), *(path for name in _PACKAGES.split() for path in (library / name).rglob("*.*"))]
    files = sorted(path for path in files if not _UNUSED.search(path.name))
    linked = subprocess.run(["ldd", *(path for path in files if path.suffix == ".so")], capture_output=True, text=True)
    files += sorted({Path("/usr", path.removeprefix("/usr")[1:]) for path in re.findall(r"=> (/\S+)", linked.stdout)})
    data = io.BytesIO(image.archive(more=["python3", "bwrap", *more]))
    with tarfile.open(fileobj=data, mode="a", dereference=True) as tar:
        there = set(tar.getnames())
        for path in files:
            if str(path)[1:] not in there:
                tar.add(path)
    return data.getvalue()


def build(env=None):
    subprocess.run(["podman", "import", "-", NAME], input=archive(), env=env, capture_output=True, check=True)
    return NAME
