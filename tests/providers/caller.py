"""A process of its own that makes a sandbox, for tests that kill it or give it a terminal."""

import asyncio
import pickle
import sys
from pathlib import Path

from fanlane_providers import registry


async def main(job):
    name, state, spec, on_terminal, argv = pickle.loads(Path(job).read_bytes())
    sandbox = await registry.load(name, state).create(spec)
    if on_terminal:
        status = await sandbox.terminal(argv, {"GREETING": "hello"})
        await sandbox.hand_back()
        return status
    process = await sandbox.exec(argv)
    print((await process.stdout.readline()).decode(), end="", flush=True)
    return await process.wait()


if __name__ == "__main__":
    sys.exit(asyncio.run(main(sys.argv[1])))
