"""Checks that programs run, and that their work comes back."""

import asyncio
import os
import random
from pathlib import Path

from fanlane_providers.api import Bind, Overlay
from fanlane_providers.conformance.files import differences, tree
from fanlane_providers.conformance.trial import PROJECT, Ended, Trial, expect, same

_ODD_TEXT = "two\nlines 'single' \"double\" $(echo injected) `echo injected` \\ é }\n"
_CHANGES = """for folder; do cd "$folder"
    cp noise copy; echo new >> edited; chmod +x script; chmod -x program; : > empty
    rm deleted; rm -r remade swapped; mkdir -p remade new/deep; echo new > remade/new; echo file > swapped
    echo deep > new/deep/file; mv old renamed; ln -s edited link; ln -s /nowhere dangling
done"""


async def streams(trial: Trial) -> None:
    """Input, output and errors flow while a program runs, apart and byte for byte."""
    script = 'echo up; read -r line; echo "got $line"; echo aside >&2; exec cat'
    process, _ = await trial.begin(trial.common.sandbox, script)
    assert process.stdin and process.stdout and process.stderr
    process.stdin.write(b"one\n")
    same(await process.stdout.readline(), b"got one\n", "the output")
    same(await process.stderr.readline(), b"aside\n", "the errors")
    noise = random.Random(1).randbytes(1 << 20)
    expect(await process.communicate(noise) == (noise, b""), "1 MiB of input did not come back as it was sent")
    same(process.returncode, 0, "the status")


async def statuses(trial: Trial) -> None:
    """Programs run side by side, keep their own exit statuses, and can be ended."""
    sandbox = trial.common.sandbox
    await trial.sh(sandbox, "mkfifo /tmp/meeting")
    scripts = ["cat /tmp/meeting; exit 1", "echo met > /tmp/meeting; exit 125", "exit 255", "kill -9 $$"]
    ended = await asyncio.gather(*(trial.attempt(sandbox, script) for script in scripts))
    same([each.status for each in ended], [1, 125, 255, 137], "the statuses")
    same(ended[0], Ended(1, "met\n", ""), "one program's answer to another")
    missing = await sandbox.exec(["no-such-program"])
    await missing.communicate()
    same(missing.returncode, 127, "the status of a missing program")
    stubborn, _ = await trial.begin(sandbox, "trap '' TERM; echo up; exec sleep 600")
    stubborn.kill()
    expect(await stubborn.wait() != 0, "a program that was killed reported success")


async def arguments(trial: Trial) -> None:
    """Arguments, variables and the working folder arrive exactly."""
    script, env = 'printf "%s|" "$@" "$ODD" "${EMPTY-unset}" "$HOME" "$LC_ALL" "$(pwd)"', {"ODD": _ODD_TEXT}
    found = await trial.sh(trial.common.sandbox, script, _ODD_TEXT, "", "-x", env=env | {"EMPTY": "", "HOME": "/x"})
    same(found, f"{_ODD_TEXT}||-x|{_ODD_TEXT}||/x|C|{PROJECT}|", "what arrived")


async def changes(trial: Trial) -> None:
    """Bytes, modes, symbolic links, renames and deletions come back exactly."""
    noise = os.fsdecode(bytes(range(256)) + b"\r\n" + random.Random(2).randbytes(1 << 18))
    names = ("edited", "script", "program", "deleted", "old", "kept", "remade/old", "swapped/old")
    before = {name: f"{name}\n" for name in names} | {"noise": noise}
    workspace = trial.workspace("project", before)
    folder = Bind(trial.make("folder", before), Path("/conformance/folder"), writable=True)
    for name in ("project", "folder"):
        (trial.folder / name / "program").chmod(0o755)
    sandbox = await trial.start(workspace, folder)
    await trial.sh(sandbox, _CHANGES, workspace.target, folder.target)
    await sandbox.hand_back()

    wanted = {name: before[name] for name in ("program", "kept", "noise")}
    wanted |= {"copy": noise, "edited": "edited\nnew\n", "script": "+x script\n", "empty": "", "renamed": "old\n"}
    wanted |= {"remade/new": "new\n", "swapped": "file\n", "new/deep/file": "deep\n"}
    wanted |= {"link": "-> edited", "dangling": "-> /nowhere"}
    for mount in (workspace, folder):
        same(differences(tree(mount), wanted), [], f"what came back wrong from {mount.target}")
    if isinstance(workspace, Overlay):
        same(differences(tree(workspace.lower), before | {"program": "+x program\n"}), [], "what changed underneath")


CHECKS = (streams, statuses, arguments, changes)
