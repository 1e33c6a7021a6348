"""Makes a run's sandboxes: each with its files, its own home, the user's toolchains, and a socket to the broker."""

import asyncio
import copy
import itertools
import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from fanlane.broker.access import TRUST_TARGET, proxy_exemptions
from fanlane.broker.broker import Broker
from fanlane.fs.remove import remove_tree
from fanlane.model.errors import FanlaneError
from fanlane.model.lane import LaneSpec
from fanlane.model.mcp import LocalServer, McpServer, RemoteServer
from fanlane.model.network import Event, NetworkPolicy, Usage
from fanlane.model.run import Lease, Run
from fanlane.runner.disk_guard import DiskGuard
from fanlane.runner.gating import gating
from fanlane.runner.images import TOOL_VARIABLES, Images
from fanlane.runner.launch import Secrets
from fanlane.runner.providers import load_provider
from fanlane.runner.shielding import in_thread, uninterrupted
from fanlane.store.store import Store
from fanlane.workspace.lane.direct import without_overlays
from fanlane.workspace.lane.prepare import Workspace
from fanlane.workspace.outside.caches import caches_of
from fanlane.workspace.outside.find import Outside, find_outside, key_covers
from fanlane.workspace.outside.mocked_hosts import mocked_hosts
from fanlane.workspace.outside.mounts import COPIES, laid_over, mounted
from fanlane.workspace.outside.toolchains import Toolchains, find_toolchains
from fanlane_providers.api import Bind, Image, Limits, Mount, Probe, Provider, Sandbox, SandboxSpec

if TYPE_CHECKING:
    from fanlane.browser.parts import Parts

_PASSED_ON = ("LANG", "LC_ALL", "TZ")
_CHOOSING_A_GPU = (
    *("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "ZE_AFFINITY_MASK"),
    *("HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HSA_OVERRIDE_GFX_VERSION"),
)
_BEHIND_A_GATE = {"npm_config_audit": "false"}
"""npm's audit is a POST, which would have each install wait for the user."""
IMAGE_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class BrokerUse:
    """How one sandbox connects to the broker: its name there, what it may reach, and who gets its events."""

    name: str
    policy: NetworkPolicy
    log: Path
    listen: Callable[[Event], None]
    spent: Usage = Usage()  # noqa: RUF009
    is_check: bool = False
    servers: Sequence[McpServer] = ()
    asks: bool = False
    """Whether `listen` puts a held request to the user. Otherwise a gate refuses it."""


@dataclass(frozen=True)
class OpenSandbox:
    sandbox: Sandbox
    env: Mapping[str, str]
    scratch: Path
    disk_guard: DiskGuard

    @property
    def breach(self) -> str | None:
        return self.disk_guard.breach or self.sandbox.breach


class Sandboxes:
    def __init__(self, store: Store, run: Run, lease: Lease, secrets: Secrets) -> None:
        self.store, self.run, self.lease, self._secrets = store, run, lease, secrets
        self.settings, self.snapshot, self.environ = run.facts.settings, run.facts.snapshot, secrets.environ
        self.keys = secrets.guarded
        home = Path(self.environ["HOME"])
        self.lane_home = home if home.is_absolute() and home.parent != home else Path("/home/lane")
        self._folder = store.home.lease(run.id, lease.token)
        self.broker = Broker(
            self._folder / "broker", self.settings.upstream, secrets.keys, self._dispatch, self.environ
        )
        self._listeners: dict[str, Callable[[Event], None]] = {}
        self._providers: dict[str, asyncio.Task[tuple[Provider, Probe]]] = {}
        self._toolchains: dict[tuple[bool, tuple[str, ...]], asyncio.Task[Toolchains]] = {}
        self._outsides: dict[str | None, asyncio.Task[Outside]] = {}
        self._covers: dict[tuple[Bind, ...], asyncio.Task[list[Bind]]] = {}
        self._images = Images(store, run)
        self._starting = asyncio.Semaphore(2 * (os.cpu_count() or 1))
        self._numbers = itertools.count(1)

    async def __aenter__(self) -> Self:
        await self.broker.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._images.close()
        await self.broker.__aexit__()

    def on(self, run: Run) -> Self:
        """The same lease and broker, for the run as a refresh has left it."""
        later = copy.copy(self)
        later.run, later.snapshot, later._outsides = run, run.facts.snapshot, {}
        return later

    def _dispatch(self, event: Event) -> None:
        for name, listen in list(self._listeners.items()):
            if event.lane in (name, None):
                listen(event)

    @property
    def _gpu_choice(self) -> dict[str, str]:
        return {name: self.environ[name] for name in _CHOOSING_A_GPU if self.settings.gpu and name in self.environ}

    @property
    def gpu(self) -> str:
        """Which GPUs a program would use, for the key of whatever is remembered of its work. Empty without any."""
        return self.settings.gpu and f"{self.settings.gpu} {self._gpu_choice}"

    async def probe(self, provider: str) -> Probe:
        return (await self._provider(provider))[1]

    async def _provider(self, name: str) -> tuple[Provider, Probe]:
        async def load() -> tuple[Provider, Probe]:
            provider = load_provider(self.store.home, self.settings.backends, name)
            probe = await provider.probe()
            if not probe.usable:
                raise FanlaneError(f"{name} cannot be used: {probe.reason}")
            return provider, probe

        if name not in self._providers:
            self._providers[name] = asyncio.create_task(load())
        return await asyncio.shield(self._providers[name])

    async def image(self, spec: LaneSpec) -> Image | None:
        """The lane's, if its provider keeps images of its own. It is built if it is not there."""
        return await self._images.of(spec, (await self._provider(spec.provider))[0])

    def has_keys_for(self, spec: LaneSpec) -> bool:
        return all(each.name in self._secrets.keys for each in spec.policy.credentials)

    def servers(self, spec: LaneSpec) -> list[McpServer]:
        return [self._secrets.servers[each.name] for each in spec.mcp]

    async def browser_parts(self, spec: LaneSpec) -> "Parts":
        from fanlane.browser.parts import find_parts, parts_of_an_image

        folder = self.store.home.browser
        return parts_of_an_image(folder) if spec.image else await in_thread(find_parts, self.environ, folder)

    async def _tools(self, spec: LaneSpec, servers: Sequence[McpServer], more: tuple[str, ...]) -> Toolchains:
        if image := await self.image(spec):
            env = {name: image.env[name] for name in TOOL_VARIABLES if name in image.env}
            return Toolchains((), image.env.get("PATH") or IMAGE_PATH, env)
        local = [each for each in servers if isinstance(each, LocalServer)]
        programs = spec.installed.programs if spec.installed else ()
        programs += tuple(program for each in local for program in each.programs) + more
        key = (spec.image is None, programs)
        if key not in self._toolchains:
            # An image brings its own toolchain, and gets only the agent from the host.
            environ = {"HOME": self.environ["HOME"]} if spec.image else self.environ
            self._toolchains[key] = asyncio.create_task(in_thread(find_toolchains, environ, self.run.root, programs))
        tools = await asyncio.shield(self._toolchains[key])
        # The agent's folders come last, so that its Node does not hide the project's.
        folders = [*(IMAGE_PATH if spec.image else tools.path).split(":"), *map(os.path.dirname, programs)]
        files = (Path(file) for each in local for file in each.files)
        unseen = [each for each in files if not any(each.is_relative_to(shown.target) for shown in tools.mounts)]
        mounts = (*tools.mounts, *(Bind(each.resolve(), each) for each in unseen))
        return replace(tools, mounts=mounts, path=":".join(dict.fromkeys(folders)))

    async def views(self, spec: LaneSpec) -> tuple[Path, ...]:
        """The folders outside the project that a lane may install into. An agent's own sandbox must allow them."""
        return tuple(view.target for view in (await self._outside(spec)).views)

    async def _outside(self, spec: LaneSpec) -> Outside:
        if spec.image not in self._outsides:
            copies = self.store.home.run(self.run.id) / COPIES
            finding = in_thread(find_outside, self.snapshot, self.settings, self.environ, copies, spec.image, self.keys)
            self._outsides[spec.image] = asyncio.create_task(finding)
        return await asyncio.shield(self._outsides[spec.image])

    async def _read_only(self, tools: Toolchains) -> list[Bind]:
        """The user's `mounts` and toolchains, with keys hidden. Of a toolchain, only the programs are searched."""
        chosen, path = [Bind(each, each) for each in self.settings.mounts], tools.path.split(":")
        searched = (*chosen, *(each for each in tools.mounts if str(each.target) in path or each.source.is_file()))
        if searched not in self._covers:
            copies = self.store.home.run(self.run.id) / COPIES
            finding = in_thread(key_covers, searched, self.run.root, self.keys, copies)
            self._covers[searched] = asyncio.create_task(finding)
        return [*chosen, *tools.mounts, *await asyncio.shield(self._covers[searched])]

    @cached_property
    def _mocked(self) -> asyncio.Task[tuple[str, ...]]:
        return asyncio.create_task(in_thread(mocked_hosts, self.snapshot))

    @asynccontextmanager
    async def temporary_folder(self) -> AsyncIterator[Path]:
        folder = self._folder / str(next(self._numbers))
        folder.mkdir()
        try:
            yield folder
        finally:
            await in_thread(remove_tree, folder)

    @asynccontextmanager
    async def sandbox(
        self,
        spec: LaneSpec,
        workspace: Workspace,
        home: Path,
        connection: BrokerUse,
        more: Sequence[Mount] = (),
        *,
        warms: bool = False,
        browser: "Parts | None" = None,
    ) -> AsyncIterator[OpenSandbox]:
        """On leaving, every process in it has ended, and the host's side of its files holds their changes.

        With `warms`, what it builds is added to the project's build caches. That is for the base's check alone.
        With `browser`, a desktop can be opened in it.
        """
        spec = spec.for_shell
        provider, probe = await self._provider(spec.provider)
        tools = await self._tools(spec, connection.servers, browser.programs if browser else ())
        outside, settings = await self._outside(spec), self.settings
        async with AsyncExitStack() as stack:
            scratch = await stack.enter_async_context(self.temporary_folder())
            self._listeners[connection.name] = connection.listen
            stack.callback(self._listeners.pop, connection.name)
            policy = self._with_sources(connection.policy, connection.servers)
            remote = [each for each in connection.servers if isinstance(each, RemoteServer)]
            gate = gating(spec, asks=connection.asks) if settings.browser else None
            access = await self.broker.open_lane(
                connection.name, policy, connection.log, connection.spent, remote, gate
            )
            stack.push_async_callback(lambda: uninterrupted(self.broker.close_lane(connection.name)))
            views = ExitStack()
            stack.push_async_exit(lambda *failure: in_thread(views.__exit__, *failure))
            builds = None if probe.needs_image else self.store.home.builds(self.run.root)
            shown = mounted(outside, caches_of(home), scratch, builds, overlay=probe.overlay, warms=warms)
            read_only = await self._read_only(tools)
            mounts = (
                Bind(home, self.lane_home, writable=True),
                *laid_over(read_only, await in_thread(views.enter_context, shown)),
                *(workspace.mounts if probe.overlay else without_overlays(workspace.mounts)),
                Bind(access.trust, TRUST_TARGET),
                *(browser.mounts if browser else ()),
                *more,
            )
            await in_thread(self._prepare_home, home, mounts)
            exempt = proxy_exemptions(policy, await asyncio.shield(self._mocked), is_check=connection.is_check)
            env = self._environment(tools, outside) | dict(access.env) | exempt
            request = SandboxSpec(
                name=f"fanlane-{self.lease.token}-{scratch.name}",
                owner=self.lease.token,
                scratch=scratch,
                mounts=mounts,
                workdir=workspace.workdir,
                env=env,
                sockets=access.sockets,
                limits=Limits(settings.memory, settings.processes, settings.cpus),
                image=spec.image,
                gpu=bool(settings.gpu),
            )

            async def create() -> Sandbox:
                sandbox = await provider.create(request)
                stack.push_async_callback(lambda: uninterrupted(sandbox.hand_back()))
                return sandbox

            async with self._starting:
                sandbox = await uninterrupted(create())
            disk_guard = DiskGuard(self.store.home.state, sandbox)
            stack.callback(disk_guard.close)
            yield OpenSandbox(sandbox, env, scratch, disk_guard)

    def _with_sources(self, policy: NetworkPolicy, servers: Sequence[McpServer]) -> NetworkPolicy:
        pairs = ((each, self._secrets.credentials[each.name]) for each in policy.credentials)
        credentials = (replace(each, source=known.source, headers=known.headers) for each, known in pairs)
        return replace(policy, credentials=(*credentials, *(own for each in servers for own in each.credentials)))

    def _environment(self, tools: Toolchains, outside: Outside) -> dict[str, str]:
        env = {
            "LANG": "C.UTF-8",
            **{name: self.environ[name] for name in _PASSED_ON if self.environ.get(name)},
            **self._gpu_choice,
            **tools.env,
            **outside.env,
            **(_BEHIND_A_GATE if self.settings.browser else {}),
            **self.settings.env,
            "HOME": str(self.lane_home),
            "PATH": ":".join(dict.fromkeys([*outside.path, *tools.path.split(":")])),
            "FANLANE_RUN": self.run.id,
        }
        return {name: self.keys.hidden_in(value) for name, value in env.items()}

    def _prepare_home(self, home: Path, mounts: Sequence[Mount]) -> None:
        """Writes the home's files. First removes any link of an earlier turn that the host could follow out of it."""
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        targets = {mount.target for mount in mounts if mount.target.parent.is_relative_to(self.lane_home)}
        outermost = [path.relative_to(self.lane_home) for path in targets if targets.isdisjoint(path.parents)]
        for path in (*outermost, *map(Path, self.settings.home_files)):
            for folder in reversed(path.parents[:-1]):
                if (home / folder).is_symlink() or not (home / folder).is_dir():
                    remove_tree(home / folder)
                    (home / folder).mkdir()
            if (home / path).is_symlink():
                (home / path).unlink()
        for name, text in self.settings.home_files.items():
            remove_tree(home / name)
            (home / name).write_text(text)
