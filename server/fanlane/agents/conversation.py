"""Runs one turn of any agent in a sandbox."""

import asyncio
import contextlib
import importlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path

from fanlane.agents import headless, post_turn
from fanlane.agents.launch import AgentLaunch
from fanlane.agents.process import Tail, ended, pieces, texts
from fanlane.agents.turn import Steer, Turn
from fanlane.model.agent import Event, Output, Question, TurnResult
from fanlane.model.attachment import Attachment
from fanlane_providers.api import ProviderError, Sandbox

# The kernel's limit for one environment variable is 128 KiB.
_LONGEST_TASK = 131_000


async def converse(
    launch: AgentLaunch,
    sandbox: Sandbox,
    *,
    workdir: Path,
    prompt: str,
    session: str | None,
    lane_env: Mapping[str, str],
    tell: Callable[[Event], None],
    ask: Callable[[Question], Awaitable[str]],
    unattended: bool,
    images: Sequence[Attachment] = (),
    on_prompted: Callable[[Steer], None] = lambda steer: None,
    on_started: Callable[[asyncio.subprocess.Process], None] = lambda process: None,
) -> TurnResult:
    """Gives the agent a prompt and waits for the end of its turn. Whatever the agent does, the result is an outcome.

    `ask` is called for one question at a time, and is cancelled if the agent stops waiting. To stop a turn,
    cancel this call and wait for it. Then end the sandbox, and with it whatever the agent left running.
    """
    turn = Turn(workdir, prompt, session, tell, ask, unattended, images, on_prompted)
    env = {alias: lane_env[name] for alias, name in launch.env_aliases.items() if name in lane_env} | dict(launch.env)
    if launch.protocol == "command":
        if "\0" in prompt or len(prompt.encode(errors="replace")) > _LONGEST_TASK:
            return turn.failed("the task does not fit in FANLANE_TASK: keep it under 128 KB, with no NUL character")
        env["FANLANE_TASK"] = prompt
    if session:
        await post_turn.sweep(sandbox, launch.sweep_script)
    try:
        process = await sandbox.exec(headless.command_line(launch, session), env)
    except (ProviderError, OSError) as error:
        return turn.failed(f"the agent did not start: {error}")
    on_started(process)
    if launch.protocol == "command":
        return await _run_command(process, turn)
    try:
        outcome = await _run_agent(launch, process, turn)
    finally:
        await post_turn.sweep(sandbox, launch.sweep_script)
    if outcome.ok and launch.ending_script:
        trouble = await post_turn.unreported_failure(sandbox, launch.ending_script, turn.session or "")
        return turn.failed(trouble) if trouble else outcome
    return outcome


async def _run_agent(launch: AgentLaunch, process: asyncio.subprocess.Process, turn: Turn) -> TurnResult:
    stderr = asyncio.create_task(turn.stderr.follow(pieces(process, process.stderr)))
    try:
        if outcome := await _drive(launch, process, turn):
            return outcome
        status = await process.wait()
        await stderr
        turn.show_stderr()
        return turn.failed_with(f"the agent {ended(status, turn.stderr)}")
    finally:
        stderr.cancel()


async def _drive(launch: AgentLaunch, process: asyncio.subprocess.Process, turn: Turn) -> TurnResult | None:
    """`None` means that the process exited without ending its turn."""
    if launch.protocol != "acp":
        return await headless.run(launch, process, turn)
    # The SDK takes a second to import: the agent starts meanwhile, and other lanes go on.
    await asyncio.to_thread(importlib.import_module, "fanlane.agents.acp_client")
    from fanlane.agents import acp_client

    outcome = await acp_client.run(launch, process, turn)
    # An agent saves its conversation as it exits, which it does at the end of its input.
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(5):
            await process.wait()
    if outcome is None and process.returncode is None:
        return turn.failed("the agent stopped speaking ACP before the end of its turn")
    return outcome


async def _run_command(process: asyncio.subprocess.Process, turn: Turn) -> TurnResult:
    assert process.stdin is not None
    process.stdin.close()

    async def relay(stream: asyncio.StreamReader | None, tail: Tail) -> None:
        async for text in texts(pieces(process, stream)):
            tail.add(text)
            turn.tell(Output(text))

    stdout = Tail()
    await asyncio.gather(relay(process.stdout, stdout), relay(process.stderr, turn.stderr))
    status = await process.wait()
    if status == 0:
        return turn.finished()
    return turn.failed(f"the command {ended(status, turn.stderr if turn.stderr.last_line else stdout)}")
