"""The sandbox of a lane that runs a WASI module. It has the lane's files, and no home, toolchain or broker."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from fanlane.agents.launch import AgentLaunch
from fanlane.model.errors import FanlaneError
from fanlane.model.lane import Lane, LaneSpec
from fanlane.model.text import shown_path
from fanlane.runner.collection import sandbox_name
from fanlane.runner.disk_guard import DiskGuard
from fanlane.runner.providers import load_provider
from fanlane.runner.sandboxes import OpenSandbox, Sandboxes
from fanlane.runner.shielding import uninterrupted
from fanlane.workspace.lane.prepare import Workspace
from fanlane_providers.api import Bind, Limits, Mount, SandboxSpec

_FOLDER = Path("/run/fanlane-module")


def module_launch(lane: Lane) -> AgentLaunch:
    module = lane.spec.module
    assert module
    argv = (str(_FOLDER / module.file.name), *module.arguments)
    return AgentLaunch("command", argv, {"FANLANE_LANE": lane.id}, "none: a WASI module")


@asynccontextmanager
async def module_sandbox(
    sandboxes: Sandboxes, spec: LaneSpec, workspace: Workspace, more: Sequence[Mount]
) -> AsyncIterator[OpenSandbox]:
    module = spec.module
    assert module
    if not module.file.is_file():
        raise FanlaneError(f"its module {shown_path(str(module.file))} is gone. Put it back, or start a new run")
    home, settings, env = sandboxes.store.home, sandboxes.settings, {"FANLANE_RUN": sandboxes.run.id}
    # The other mounts of a workspace are the history, which only git could read.
    mounts = (workspace.mounts[0], *more, Bind(module.file, _FOLDER / module.file.name))
    async with AsyncExitStack() as stack:
        scratch = await stack.enter_async_context(sandboxes.temporary_folder())
        name, owner, limits = sandbox_name(sandboxes.lease, scratch), sandboxes.lease.token, Limits(settings.memory)
        request = SandboxSpec(name, owner, scratch, mounts, workspace.workdir, env, limits=limits)
        sandbox = await load_provider(home, settings.backends, spec.provider).create(request)
        stack.push_async_callback(lambda: uninterrupted(sandbox.hand_back()))
        stack.callback((disk_guard := DiskGuard(home.state, sandbox)).close)
        yield OpenSandbox(sandbox, env, scratch, disk_guard)
