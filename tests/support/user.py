"""A user with an empty home folder and one project, who runs the real `fanlane`."""

import contextlib
import json
import os
import pty
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tests.support import preloaded

FANLANE = str(Path(sys.executable).with_name("fanlane"))
NUMBERS = "".join(f"line {number}\n" for number in range(1, 31))


def eventually(condition, what="the condition", seconds=90):
    """Waits until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not within {seconds} s: {what}"
        time.sleep(0.05)
    return value


def tree(root, with_git=False):
    """Everything below `root`: a link's target, a file's execute bit and bytes, or None for a folder."""
    found = {}
    for folder, folders, files in os.walk(root):
        for path in (Path(folder, name) for name in folders + files):
            name = path.relative_to(root)
            if with_git or ".git" not in name.parts:
                found[str(name)] = (
                    os.readlink(path)
                    if path.is_symlink()
                    else (bool(path.stat().st_mode & 0o100), path.read_bytes())
                    if path.is_file()
                    else None
                )
    return found


def write_settings(folder, files):
    """Whatever is not text is written as JSON."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def on_a_terminal(user, *arguments, typed=b""):
    ours, theirs = pty.openpty()
    env = {**user.env, "TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(
        [user.program, *arguments], cwd=user.project, env=env, stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        shown = b""
        try:
            while True:
                shown += os.read(ours, 65536)
                if typed and shown.rstrip().endswith((b"$", b"#")):
                    typed = os.write(ours, typed) and b""
        except OSError:
            os.close(ours)
    return process.returncode, shown.decode()


def in_a_shell(user, lane, script):
    assert on_a_terminal(user, "shell", "last", lane, typed=f"{script}; exit\n".encode())[0] == 0


class User:
    program = FANLANE

    def __init__(self, root, project="my proj é"):
        self.root, self.home = root, root / "home"
        self.project = self.home / project
        self.project.mkdir(parents=True)
        self.state = self.home / ".local/state/fanlane"
        self.env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8", "HOME": str(self.home)}
        self.env |= {name: os.environ[name] for name in ("TMPDIR", "XDG_RUNTIME_DIR") if name in os.environ}
        self.configure("")

    def configure(self, text, provider="bubblewrap"):
        """Writes the user's config.toml."""
        path = self.home / ".config/fanlane/config.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'provider = "{provider}"\n{text}')

    def sh(self, script, cwd=None):
        done = subprocess.run(["sh", "-ec", script], cwd=cwd or self.project, env=self.env, capture_output=True)
        assert done.returncode == 0, f"{script}: {done.stderr}"
        return os.fsdecode(done.stdout)

    def write(self, files):
        for name, content in files.items():
            path = self.project / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files, folder="."):
        self.write(files)
        self.sh(f"git init -q; git add -A {folder}; git -c user.name=u -c user.email=u@example.test commit -qm start")

    def read(self, name):
        return (self.project / name).read_bytes().decode()

    def fanlane(self, *arguments, status=0, cwd=None, quickly=False):
        """Returns the parsed JSON with --json, and else all that was printed. `status=None` takes any."""
        command, how = (
            [self.program, *map(str, arguments)],
            {"cwd": cwd or self.project, "env": self.env, "timeout": 240},
        )
        if quickly and self.program == FANLANE and preloaded.suits(self.env):
            done = preloaded.run(command, **how)
        else:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, **how)
        printed = os.fsdecode(done.stdout + done.stderr)
        assert "Traceback" not in os.fsdecode(done.stderr), printed
        assert status in (None, done.returncode), f"exit {done.returncode}: {printed}"
        return json.loads(done.stdout) if "--json" in arguments else printed

    def run(self, *commands, options=(), status=0, task="a task"):
        """Fans out to one lane per shell command. Returns the Run."""
        lanes = [word for command in commands for word in ("--command", command)]
        return self.fanlane("run", task, *lanes, *options, "--json", status=status, quickly=True)

    def status(self, *options):
        return self.fanlane("status", "last", *options, "--json", status=None, quickly=True)

    def wait_for(self, condition, seconds=90):
        """Returns the last run, once the condition holds of its lanes."""

        def look():
            time.sleep(0.2)
            return condition((run := self.status())["lanes"]) and run

        return eventually(look, "the lanes", seconds)

    def hunks(self, *lane):
        return self.fanlane("hunks", "last", *lane, "--json", quickly=True)["hunks"]

    def hunk(self, text):
        """The one hunk that adds this text."""
        (found,) = [hunk for hunk in self.hunks() if text in (hunk["new_text"] or "")]
        return found

    def database(self):
        """A backup of it."""
        with contextlib.closing(sqlite3.connect(self.state / "state.db")) as connection:
            return connection.serialize()

    def replace_database(self, content):
        for file in self.state.glob("state.db*"):
            file.unlink(missing_ok=True)
        (self.state / "state.db").write_bytes(content)

    def leave(self):
        """Ends the runners that this user started, and with them their lanes."""
        if any(self.state.glob("runs/*/leases/*")):
            for run in self.fanlane("status", "--all", "--json", cwd=self.home)["runs"]:
                # A run names only its latest runner, and each follow-up that waits has one.
                while run["runner_pid"]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        psutil.Process(run["runner_pid"]).terminate()
                    run = self.fanlane("status", run["id"], "--json", status=None, cwd=self.home)
