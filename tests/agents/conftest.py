import asyncio
import contextlib
import os
import secrets
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from fanlane.agents.catalogue import BUILT_IN, credentials_for
from fanlane.agents.conversation import converse
from fanlane.agents.locate import locate
from fanlane.agents.prepare import prepare
from fanlane.agents.transcript import Transcript
from fanlane.broker import TRUST_TARGET, Broker, credentials
from fanlane.model.agent import SessionStarted
from fanlane.model.network import NetworkPolicy, Upstream, Usage
from fanlane.runner.managed import managed_mounts
from fanlane.store.paths import LaneHome
from fanlane.workspace.outside.toolchains import find_toolchains
from fanlane_providers import registry
from fanlane_providers.api import Bind, SandboxSpec
from tests.support.agents import agents_path
from tests.support.model_api import ModelApi


class Lane:
    """An agent with a project and a home. Each turn has a new sandbox, behind the real broker."""

    def __init__(self, bench, agent, provider="bubblewrap", nested=True, credential=None, ports=()):
        name, _, model = agent.removesuffix("-headless").partition(":") if isinstance(agent, str) else ("", "", "")
        self.bench, self.nested, self.model = bench, nested, model or None
        self.name = f"agents-{secrets.token_hex(4)}"
        self.folder = bench.folder / self.name
        self.project, self.home = self.folder / "project", self.folder / "home"
        self.home.mkdir(parents=True)
        subprocess.run(["git", "init", "-q", self.project], check=True)
        (self.project / "a.txt").write_text("one\ntwo\nthree\n")
        # Where the lane sees its home and its project, and where it starts.
        self.seen_home = Path("/home/lane")
        self.seen_project = self.workdir = self.seen_home / "my proj é"
        self.provider = registry.load(provider, bench.providers)
        self.installed = locate(BUILT_IN[name] if name else agent, bench.environ, bench.folder / "adapters")
        if name and agent.endswith("-headless"):
            self.installed = replace(self.installed, mode="headless", argv=(self.installed.agent_program,))
        definition = self.installed.definition
        self.credential = credential or next(iter(credentials_for(definition, self.model)), None)
        granted = (credentials.BUILT_IN[self.credential],) if self.credential else ()
        self.policy = NetworkPolicy(definition.hosts, granted, ports)
        self.session, self.questions = None, []
        self._told = asyncio.Event()

    @property
    def log(self):
        return (self.folder / "transcript").read_text()

    @property
    def files(self):
        paths = (path.relative_to(self.project) for path in self.project.rglob("*") if path.is_file())
        return {str(path): (self.project / path).read_text() for path in paths if ".git" not in path.parts}

    def set_env(self, **env):
        """As under [agents.NAME.env]."""
        self.installed = replace(self.installed, definition=replace(self.installed.definition, env=env))

    async def logged(self, text):
        while not ((self.folder / "transcript").exists() and text in self.log):
            await self._told.wait()
            self._told.clear()

    async def turn(self, prompt, answers=(), unattended=True):
        """`answers` are what the user types, in order. An awaitable among them is awaited for its words."""
        answers = list(answers)

        async def ask(question):
            self.questions.append(question)
            answer = answers.pop(0)
            return question.choose(answer if isinstance(answer, str) else await answer)

        def tell(event):
            transcript.tell(event)
            self._told.set()
            if isinstance(event, SessionStarted):
                self.session = event.session

        self.launch = prepare(
            self.installed,
            model=self.model,
            credential=self.credential,
            home=self.home,
            lane_home=self.seen_home,
            user_home=self.bench.user_home,
            environ=self.bench.environ,
            project=self.seen_project,
            nested=self.nested,
            web_search=self.policy.web_search,
        )
        with Transcript(self.folder / "transcript") as transcript:
            async with self._sandbox() as (sandbox, env):
                transcript.begin(prompt)
                outcome = await converse(
                    self.launch,
                    sandbox,
                    workdir=self.workdir,
                    prompt=prompt,
                    session=self.session,
                    lane_env=env,
                    tell=tell,
                    ask=ask,
                    unattended=unattended,
                )
            transcript.end(outcome)
        return outcome

    async def cancel_turn(self, prompt, when):
        turn, ready = asyncio.create_task(self.turn(prompt)), asyncio.ensure_future(when)
        await asyncio.wait([turn, ready], return_when=asyncio.FIRST_COMPLETED)
        assert not turn.done(), turn.result()
        ready.result()
        turn.cancel()
        with pytest.raises(asyncio.CancelledError):
            await turn

    @contextlib.asynccontextmanager
    async def _sandbox(self):
        broker, programs = self.bench.broker, self.installed.programs
        access = await broker.open_lane(self.name, self.policy, self.folder / "network", Usage())
        toolchains = find_toolchains(self.bench.environ, self.project, programs)
        path = os.pathsep.join([*map(os.path.dirname, programs), toolchains.path])
        env = {**access.env, "HOME": str(self.seen_home), "PATH": path, "LANG": "C.UTF-8"}
        mounts = (Bind(self.project, self.seen_project, True), Bind(self.home, self.seen_home, True))
        mounts += (Bind(access.trust, TRUST_TARGET), *toolchains.mounts)
        mounts += tuple(managed_mounts(self.launch, LaneHome(self.folder, self.name)))
        scratch = self.folder / f"scratch-{secrets.token_hex(4)}"
        scratch.mkdir()
        spec = SandboxSpec(self.name, self.name, scratch, mounts, self.workdir, env, access.sockets)
        sandbox = await self.provider.create(spec)
        try:
            yield sandbox, env
        finally:
            await sandbox.hand_back()
            await broker.close_lane(self.name)


class Bench:
    def __init__(self, folder, providers, api):
        self.folder, self.providers, self.api = folder, providers, api
        self.user_home = folder / "user"
        self.user_home.mkdir()
        self.environ = {"PATH": agents_path(), "HOME": str(self.user_home), **api.keys}
        self.network_events, self.lanes = [], []
        anthropic, openai, google = api.keys.values()
        keys = {"anthropic": anthropic, "openai": openai, "google": google}
        keys |= {"claude-subscription": anthropic, "chatgpt-subscription": openai}
        upstream = Upstream(api.routes, api.ca)
        self.broker = Broker(folder / "broker", upstream, keys, self.network_events.append, self.environ)

    def lane(self, agent, **options):
        """`agent` is a definition, or NAME[:MODEL][-headless]."""
        self.lanes.append(Lane(self, agent, **options))
        return self.lanes[-1]


@pytest.fixture(scope="session")
def providers_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("providers")


@pytest.fixture
async def bench(tmp_path, providers_folder):
    with ModelApi(tmp_path / "api") as api:
        made = Bench(tmp_path, providers_folder, api)
        async with made.broker:
            yield made
    # Shown only when a test fails.
    for lane in made.lanes:
        with contextlib.suppress(FileNotFoundError):
            print(lane.log[-4000:])
