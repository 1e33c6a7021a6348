"""What is left to do when an agent has stopped. It is done inside the lane, whose files the host never opens."""

import asyncio
from collections.abc import Sequence

from fanlane.agents.turn import OUT_OF_TOKENS, REFUSED
from fanlane_providers.api import ProviderError, Sandbox

_SECONDS = 30.0
_TROUBLES = {
    **dict.fromkeys(("length", "max_tokens"), OUT_OF_TOKENS),
    **dict.fromkeys(("safety", "recitation", "blocklist", "prohibited_content", "spii"), REFUSED),
    **dict.fromkeys(("malformed_function_call", "unexpected_tool_call"), "the model's last reply was malformed"),
    "patch rejected": "its last edit failed: the file is outside its sandbox",
    "apply_patch verification failed": "its last edit failed: the patch did not fit the file",
}


async def unreported_failure(sandbox: Sandbox, ending_script: str, session: str) -> str | None:
    """Why a turn was no success, although the agent says that it was."""
    ending = await _run(sandbox, ["sh", "-c", ending_script, "sh", session])
    return "the end of the agent's turn could not be read" if ending is None else _TROUBLES.get(ending.strip().lower())


async def sweep(sandbox: Sandbox, sweep_script: str | None) -> None:
    """Removes the files that an agent leaves for itself, in each folder from the working one upwards."""
    if sweep_script:
        await _run(sandbox, ["sh", "-c", f'until [ "$PWD" = / ]; do {sweep_script} 2>/dev/null; cd .. || exit; done'])


async def _run(sandbox: Sandbox, argv: Sequence[str]) -> str | None:
    try:
        async with asyncio.timeout(_SECONDS):
            process = await sandbox.exec(argv)
            assert process.stdin is not None and process.stdout is not None
            process.stdin.close()
            await process.wait()
            return (await process.stdout.read(100)).decode(errors="replace")
    except (ProviderError, OSError):
        return None
