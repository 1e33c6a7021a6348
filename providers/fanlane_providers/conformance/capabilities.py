"""Checks each optional capability that a provider declares."""

import asyncio
import contextlib
import os
import random
import socket
from dataclasses import replace
from pathlib import Path

from fanlane_providers import api
from fanlane_providers.api import Bind, Capability, Overlay, ProviderError
from fanlane_providers.conformance.child import in_child, outcome
from fanlane_providers.conformance.files import tree
from fanlane_providers.conformance.network import listen
from fanlane_providers.conformance.robustness import HOLD_MEMORY
from fanlane_providers.conformance.servers import CURL, fetch
from fanlane_providers.conformance.trial import PROJECT, Failed, Trial, Unsupported, expect, same

_BASE = {"edited": "base\n", "deleted": "base\n", "kept": "base\n"}
_FIRST = "echo one >> edited; rm deleted; echo one > made; chmod +x made; ln -s made link; echo one > /tmp/file"
_AFTER_FIRST = {"edited": "base\none\n", "kept": "base\n", "made": "+x one\n", "link": "-> made"}


def _declared(trial: Trial, capability: Capability) -> None:
    if capability not in trial.subject.probe.capabilities:
        raise Unsupported("it does not declare this capability")


def _lacking() -> Failed:
    return Failed("the capability is declared, but the sandbox lacks its methods")


async def _on_a_terminal(trial: Trial) -> None:
    script = 'test -t 0 && test -t 1 && read -r name && echo "$GREETING $name" && exit 9'
    status = await (await trial.start()).terminal(["sh", "-c", script], {"GREETING": "hello"})
    same(status, 9, "the status")


async def terminal(trial: Trial) -> None:
    """A program gets a terminal, what is typed, and its exit status out."""
    _declared(trial, "terminal")
    process = await in_child(trial, _on_a_terminal)
    assert process.stdin
    process.stdin.write(b"lane\n")
    expect(b"hello lane" in await outcome(process), "what was typed did not come back")


async def stop(trial: Trial) -> None:
    """Stopping ends the programs, and starting brings back the files and the ways out."""
    _declared(trial, "stop")
    workspace, server, port = trial.workspace("project", _BASE), trial.common.server, trial.servers.reserved_port()
    sandbox = await trial.start(workspace, sockets={port: server.path})
    if not isinstance(sandbox, api.Stoppable):
        raise _lacking()
    process, _ = await trial.begin(sandbox, f"{_FIRST}; echo up; exec sleep 600")
    await sandbox.stop()
    expect(await trial.ends_soon(process), "a program outlived the stop")
    with contextlib.suppress(ProviderError):
        await sandbox.exec(["true"])
        raise Failed("a stopped sandbox started a program")
    await sandbox.start()
    found = await trial.sh(sandbox, f"cat /tmp/file; {CURL} http://127.0.0.1:{port}/")
    same(found, f"one\n{server.word}", "/tmp and the way out, after a start")
    await sandbox.stop()
    await sandbox.hand_back()
    same(tree(workspace), _AFTER_FIRST, "what came back from a stopped sandbox")


async def copy(trial: Trial) -> None:
    """A file goes in and comes out exactly, and no link brings out a file of the host."""
    _declared(trial, "copy")
    sandbox, noise = trial.common.sandbox, os.fsdecode(random.Random(3).randbytes(1 << 18))
    if not isinstance(sandbox, api.Copying):
        raise _lacking()
    source, out, inside = trial.make("in", {"file": noise}) / "file", trial.make("out"), Path("/tmp/-a 'b' $(c) é")
    source.chmod(0o755)
    await sandbox.copy_in(source, inside)
    await trial.sh(sandbox, 'test -x "$1"; echo more >> "$1"; ln -s "$2" /tmp/leading-out', inside, source)
    await sandbox.copy_out(inside, out / "file")
    expect(tree(out) == {"file": f"+x {noise}more\n"}, "the file did not come out as it was")
    for path in ("/tmp/leading-out", "/tmp/missing"):
        with contextlib.suppress(ProviderError):
            await sandbox.copy_out(Path(path), out / "other")
            expect(tree(out).get("other", "").startswith("-> "), f"{path} was copied, though it is no file inside")


async def snapshot(trial: Trial) -> None:
    """Restoring undoes what came after the snapshot, and nothing before it, as often as it is asked."""
    _declared(trial, "snapshot")
    workspace = trial.workspace("project", _BASE)
    sandbox = await trial.start(workspace)
    if not isinstance(sandbox, api.Snapshotting):
        raise _lacking()
    await trial.sh(sandbox, _FIRST)
    name = await sandbox.snapshot()
    for _ in range(2):
        await trial.sh(sandbox, "echo two >> edited; rm kept made; echo two > deleted; echo two > /tmp/file")
        await sandbox.restore(name)
    same(await trial.sh(sandbox, "cat /tmp/file edited; echo last > last"), "one\nbase\none\n", "the restored files")
    await sandbox.hand_back()
    same(tree(workspace), _AFTER_FIRST | {"last": "last\n"}, "what came back")


async def fork(trial: Trial) -> None:
    """A fork starts with its parent's files, and then shares neither files nor ways out with it."""
    _declared(trial, "fork")
    first, port = trial.workspace("project", _BASE), trial.servers.reserved_port()
    servers = trial.common.server, await trial.servers.unix()
    parent = await trial.start(first, sockets={port: servers[0].path})
    if not isinstance(parent, api.Forking):
        raise _lacking()
    await trial.sh(parent, _FIRST)
    second = (
        replace(first, upper=trial.make("fork.upper"), work=trial.make("fork.work"))
        if isinstance(first, Overlay)
        else Bind(trial.make("fork"), PROJECT, writable=True)
    )
    child = trial.keep(await parent.fork(trial.spec(second, sockets={port: servers[1].path})))
    for name, sandbox, server in zip(("parent", "child"), (parent, child), servers, strict=True):
        script = f"echo {name} > {name}; cat /tmp/file; echo {name} > /tmp/file; {CURL} http://127.0.0.1:{port}/"
        same(await trial.sh(sandbox, script), f"one\n{server.word}", f"the {name}'s /tmp and way out")
        await sandbox.hand_back()
    same(tree(first), _AFTER_FIRST | {"parent": "parent\n"}, "what came back from the parent")
    same(tree(second), _AFTER_FIRST | {"child": "child\n"}, "what came back from the child")


async def publish(trial: Trial) -> None:
    """A server inside answers on the host's loopback once its port is published, until the sandbox is removed."""
    _declared(trial, "publish")
    sandbox = await trial.start()
    if not isinstance(sandbox, api.Publishing):
        raise _lacking()
    port, word = await listen(trial, sandbox)
    same(await fetch(port), b"", "the answer on the host before the port is published")
    published = await sandbox.publish(port)
    answers = await asyncio.gather(*(fetch(published) for _ in range(3)))
    expect(all(answer.endswith(word.encode()) for answer in answers), f"the published port answered {answers}")
    await sandbox.hand_back()
    # The port is free for anyone by now, so it is looked up and not tried.
    expect(not _listening(published), "the port stayed open after the sandbox was removed")


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return True
    return False


async def metrics(trial: Trial) -> None:
    """The figures for CPU and memory rise when a program works and holds memory."""
    _declared(trial, "metrics")
    sandbox, held = await trial.start(), 64 << 20
    if not isinstance(sandbox, api.Measured):
        raise _lacking()
    idle = await sandbox.metrics()
    await trial.begin(sandbox, f"head -c 32M /dev/zero | sha256sum >/dev/null; {HOLD_MEMORY}", held)
    deadline = asyncio.get_running_loop().time() + trial.subject.grace
    # A backend may sample only now and then.
    while (busy := await sandbox.metrics()).cpu_seconds <= idle.cpu_seconds or busy.memory < idle.memory + held // 2:
        expect(asyncio.get_running_loop().time() < deadline, f"the figures went from {idle} to only {busy}")
        await asyncio.sleep(0.1)


CHECKS = (terminal, stop, copy, snapshot, fork, publish, metrics)
