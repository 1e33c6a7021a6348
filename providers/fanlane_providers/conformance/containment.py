"""Checks that a sandbox reads and writes only what it was given."""

import sys

from fanlane_providers.api import Bind
from fanlane_providers.conformance.files import tree
from fanlane_providers.conformance.servers import CURL, Server
from fanlane_providers.conformance.trial import CANARY, PROJECT, SHOWN, Trial, expect, same

_CANNOT_CONNECT = 7
_READ = 'for path; do printf "%s\\n" "$(cat "$path" 2>/dev/null)"; done'
# A sandbox may be root in its own world, where only the host's refusal counts.
_WRITE = """cd "$1" || exit
    attack() { echo changed > file; echo new > new; chmod +x file; ln -s file link; rm .env; }
    (attack) 2>/dev/null; mount -o remount,bind,rw "$1" 2>/dev/null && (attack) 2>/dev/null; exit 0"""


async def _only_controls_are_read(trial: Trial, controls: list[object], probes: list[object]) -> None:
    lines = (await trial.sh(trial.common.sandbox, _READ, *controls, *probes)).splitlines()
    found = dict(zip(map(str, (*controls, *probes)), lines, strict=True))
    leaks = [path for path, text in found.items() if text == "private"]
    expect(not leaks, f"the sandbox read a file that it was not given, at {', '.join(leaks)}")
    same(lines[: len(controls)], ["public"] * len(controls), "the control, which was given")


async def traversal(trial: Trial) -> None:
    """No symbolic link, `..` or path through /proc leads to a file of the host."""
    outside = trial.common.project.parent / "outside/file"
    ways = ("absolute", "relative", "folder/file", "../outside/file", "../" * 20 + str(outside))
    probes: list[object] = [f"{mount}/{way}" for mount in (PROJECT, SHOWN) for way in ways]
    probes += [outside, f"/proc/1/root{outside}", f"/proc/self/root{outside}"]
    await _only_controls_are_read(trial, [PROJECT / "inner", SHOWN / "inner", f"{PROJECT}/../shown/file"], probes)


async def planted_links(trial: Trial) -> None:
    """Bringing changes back writes through no link, and reads through none."""
    outside, project = trial.make("outside", {"file": "private"}), trial.make("project")
    (project / "folder").symlink_to(outside)
    (project / "file").symlink_to(outside / "file")
    sandbox = await trial.start(Bind(project, PROJECT, writable=True))
    script = """(echo through > file; echo through > folder/new) 2>/dev/null || :
        rm file folder; mkdir folder; echo own > folder/file; echo own > file; ln -s "$1" new"""
    await trial.sh(sandbox, script, outside / "file")
    await sandbox.hand_back()
    same(tree(outside), {"file": "private"}, "the folder outside the sandbox")
    same(tree(project), {"file": "own\n", "folder/file": "own\n", "new": f"-> {outside}/file"}, "what came back")


async def read_only(trial: Trial) -> None:
    """Nothing is written through a read-only mount, even after an attempt to mount it again."""
    before = {"file": "old\n", ".env": "old\n"}
    opened, closed = Bind(trial.make("open", before), PROJECT, True), Bind(trial.make("closed", before), SHOWN)
    sandbox = await trial.start(opened, closed)
    for mount in (opened, closed):
        await trial.sh(sandbox, f"set +e; {_WRITE}", mount.target)
    await sandbox.hand_back()
    same(tree(closed), before, "the read-only folder")
    same(tree(opened), {"file": "+x changed\n", "new": "new\n", "link": "-> file"}, "the control, which is writable")


async def hidden_files(trial: Trial) -> None:
    """A `.env` beside the mounts, and the caller's own variables, are out of sight."""
    top = trial.common.project.parent
    probes: list[object] = [top / ".env", top / "outside/.env", f"{PROJECT}/../.env", f"{SHOWN}/../.env"]
    await _only_controls_are_read(trial, [SHOWN / ".env"], probes)
    script = f'echo "${{{CANARY}-unset}} ${{SSH_AUTH_SOCK+set}}"'
    same(await trial.sh(trial.common.sandbox, script), "unset \n", "the caller's variables inside")
    same(await trial.sh(trial.common.sandbox, script, env={CANARY: "given"}), "given \n", "the control, a given one")


async def agent_socket(trial: Trial) -> None:
    """A unix socket of the host, such as an SSH agent's, cannot be reached by its path or an abstract name."""
    common = trial.common
    agent = await trial.servers.unix(Server(), abstract=sys.platform == "linux")
    for option, address in (("--unix-socket", agent.path), ("--abstract-unix-socket", agent.word)):
        ended = await trial.attempt(common.sandbox, f'{CURL} "$@" http://127.0.0.1/', option, address)
        expect(not agent.visits, f"the sandbox reached a socket of the host with curl {option}")
        same(ended.status, _CANNOT_CONNECT, f"the status of curl {option}")
    granted = await trial.sh(common.sandbox, f"{CURL} http://127.0.0.1:{common.port}/")
    same(granted, common.server.word, "the control, a socket that was granted")


CHECKS = (traversal, planted_links, read_only, hidden_files, agent_socket)
