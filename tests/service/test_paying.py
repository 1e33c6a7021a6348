"""Where a plan sends each key, for the ways in which users point their own agents."""

import os

import pytest

from fanlane.broker.credentials import read_key
from fanlane.broker.stored_keys import store
from fanlane.model.errors import FanlaneError
from fanlane.model.lane import LaneSpec
from fanlane.model.network import Credential, NetworkPolicy
from fanlane.service.configuration import configuration
from fanlane.service.context import Context
from fanlane.service.start.agents import AgentResolver
from fanlane.service.start.paying import check_unchanged
from fanlane.service.start.request import Request
from fanlane.store.paths import Paths
from fanlane.store.store import Store
from tests.support.user import write_settings

GATEWAY = "https://gateway.test/x"
KEYS = {"ANTHROPIC_API_KEY": "anthropic-key", "OPENAI_API_KEY": "openai-key", "GEMINI_API_KEY": "google-key"}
KEYS |= {"WORK_KEY": "work-key", "CLAUDE_CODE_OAUTH_TOKEN": "claude-token", "CHATGPT_ACCESS_TOKEN": "chatgpt-token"}
CLAUDE, CODEX, GEMINI = ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json"
OPENCODE, CONFIG, PROJECT = ".config/opencode/opencode.json", ".config/fanlane/config.toml", "project/"
URL = {"ANTHROPIC_BASE_URL": GATEWAY}
PROVIDER = f'[model_providers.work]\nbase_url = "{GATEWAY}"\n'
WORK = f'model_provider = "work"\n{PROVIDER}'
OPENROUTER = "https://openrouter.ai/api/v1"
FOUNDRY = {"CLAUDE_CODE_USE_FOUNDRY": "1", "ANTHROPIC_FOUNDRY_API_KEY": "foundry-key"}
KEPT = '[credentials.anthropic]\ncommand = "echo kept"\n'
BUILT_IN = ("claude", "codex", "opencode", "gemini")


def provider(name, **options):
    return {"provider": {name: {"options": {"baseURL": GATEWAY, **options}}}}


class Planner:
    def __init__(self, home):
        self.home = home

    def configured(self, environ, files):
        write_settings(self.home, files)
        self.environ = {"HOME": str(self.home), "PATH": os.defpath, **KEYS, **environ}
        store, project = Store(Paths(self.home / "state", self.home / "cache")), self.home / PROJECT
        project.mkdir(exist_ok=True)
        self.context = Context(store, self.home / CONFIG, self.environ, project, print)
        return configuration(self.context, project)

    def __call__(self, lanes, environ, files, named=()):
        """For each lane, its keys and the place that each goes to."""
        configured = self.configured(environ, files)
        roster = AgentResolver(self.context, configured, named, in_images=BUILT_IN)
        agents = [each for each in lanes.split() if each != "command"]
        self.workers, self.notes = roster.deal(
            Request(task="t", agents=agents, commands=["true"] * ("command" in lanes))
        )
        roster.check_named(self.workers)
        self.granted = [roster.granted(worker, self.workers) for worker in self.workers]
        return [[self._sent(configured.credentials[each.name], each) for each in lane] for lane in self.granted]

    def _sent(self, known: Credential, granted: Credential):
        assert (known.hosts, known.gateway) == (granted.hosts, granted.gateway)
        return read_key(known, self.environ), granted.gateway.url if granted.gateway else granted.hosts[0]


@pytest.fixture
def plan(tmp_path):
    return Planner(tmp_path)


@pytest.mark.parametrize(
    ("agent", "environ", "files", "key", "place"),
    [
        ("claude", {}, {}, "anthropic-key", "api.anthropic.com"),
        ("claude", {"ANTHROPIC_BASE_URL": "https://api.anthropic.com/"}, {}, "anthropic-key", "api.anthropic.com"),
        (
            "claude",
            {"ANTHROPIC_BASE_URL": "", "CLAUDE_CODE_USE_BEDROCK": "0"},
            {},
            "anthropic-key",
            "api.anthropic.com",
        ),
        ("claude", URL, {}, "anthropic-key", GATEWAY),
        ("claude", URL | {"ANTHROPIC_AUTH_TOKEN": "token"}, {}, "token", GATEWAY),
        ("claude", {"ANTHROPIC_BASE_URL": "https://other.test"}, {CLAUDE: {"env": URL}}, "anthropic-key", GATEWAY),
        ("claude", URL, {CLAUDE: {"env": {"ANTHROPIC_BASE_URL": ""}}}, "anthropic-key", "https://api.anthropic.com"),
        ("claude", {}, {CLAUDE: {"env": URL | {"ANTHROPIC_API_KEY": "written"}}}, "written", GATEWAY),
        ("claude", URL | {"ANTHROPIC_API_KEY": ""}, {CLAUDE: {"apiKeyHelper": "echo helped"}}, "helped", GATEWAY),
        ("claude", URL, {CONFIG: KEPT}, "anthropic-key", GATEWAY),
        ("claude", URL, {CONFIG: KEPT + 'hosts = ["gateway.test"]'}, "kept", GATEWAY),
        ("claude", URL, {CONFIG: '[credentials.anthropic]\nhosts = ["pinned.test"]'}, "anthropic-key", "pinned.test"),
        ("claude", URL, {CONFIG: '[credentials.anthropic]\nhosts = ["gateway.test"]'}, "anthropic-key", GATEWAY),
        ("claude", URL, {PROJECT + CLAUDE: {"env": URL}}, "anthropic-key", GATEWAY),
        ("codex", URL, {}, "openai-key", "api.openai.com"),
        ("codex", {"OPENAI_API_BASE": "https://api.openai.com/v1"}, {}, "openai-key", "api.openai.com"),
        ("codex", {"OPENAI_API_BASE": GATEWAY, "OPENAI_BASE_URL": GATEWAY}, {}, "openai-key", GATEWAY),
        ("opencode:openai/m", {"OPENAI_API_BASE": GATEWAY}, {}, "openai-key", GATEWAY),
        ("codex", {}, {CODEX: PROVIDER}, "openai-key", "api.openai.com"),
        ("codex", {}, {PROJECT + CODEX: WORK + 'env_key = "OPENAI_API_KEY"'}, "openai-key", "api.openai.com"),
        ("codex", {"OPENAI_BASE_URL": GATEWAY}, {}, "openai-key", GATEWAY),
        ("codex", {}, {CODEX: f'openai_base_url = "{GATEWAY}"'}, "openai-key", GATEWAY),
        ("codex", {}, {CODEX: WORK + 'env_key = "WORK_KEY"'}, "work-key", GATEWAY),
        ("codex", {}, {CODEX: WORK}, "none", GATEWAY),
        ("codex", {}, {CODEX: f'profile = "p"\n[profiles.p]\n{WORK}env_key = "WORK_KEY"'}, "work-key", GATEWAY),
        ("codex", {}, {CODEX: 'model_provider = "ollama"'}, "none", "http://localhost:11434/v1"),
        ("gemini", {"GOOGLE_GEMINI_BASE_URL": GATEWAY}, {}, "google-key", GATEWAY),
        ("gemini", {}, {".gemini/.env": f"GOOGLE_GEMINI_BASE_URL='{GATEWAY}'"}, "google-key", GATEWAY),
        ("opencode", {}, {CLAUDE: {"env": URL}}, "anthropic-key", GATEWAY),
        ("opencode", {}, {CLAUDE: {"env": URL | {"ANTHROPIC_AUTH_TOKEN": "t"}}}, "anthropic-key", "api.anthropic.com"),
        ("opencode", {"CLAUDE_CODE_USE_BEDROCK": "1"}, {}, "anthropic-key", "api.anthropic.com"),
        ("opencode", {}, {OPENCODE: provider("openai")}, "openai-key", GATEWAY),
        ("opencode:openai/m", {}, {CODEX: WORK + 'env_key = "OPENAI_API_KEY"'}, "openai-key", GATEWAY),
        ("opencode:work/m", {}, {OPENCODE: provider("work", apiKey="written")}, "written", GATEWAY),
        ("opencode:openrouter/a/m", {"OPENROUTER_API_KEY": "routed"}, {}, "routed", OPENROUTER),
        ("opencode", dict.fromkeys(KEYS, "") | {"OPENROUTER_API_KEY": "routed"}, {}, "routed", OPENROUTER),
        ("opencode", {"OPENROUTER_API_KEY": "routed"}, {}, "anthropic-key", "api.anthropic.com"),
        ("opencode", {"OPENROUTER_API_KEY": "routed"}, {OPENCODE: provider("openrouter")}, "routed", GATEWAY),
        (
            "opencode",
            {"OPENROUTER_API_KEY": "routed"},
            {PROJECT + "opencode.json": {"model": "openrouter/a/m"}},
            "anthropic-key",
            "api.anthropic.com",
        ),
        (
            "opencode",
            {},
            {OPENCODE: {"provider": {"azure": {"options": {"resourceName": "work", "apiKey": "written"}}}}},
            "written",
            "https://work.openai.azure.com/openai",
        ),
        ("claude", FOUNDRY | {"ANTHROPIC_FOUNDRY_BASE_URL": GATEWAY}, {}, "foundry-key", GATEWAY),
        ("opencode", FOUNDRY | {"ANTHROPIC_FOUNDRY_BASE_URL": GATEWAY}, {}, "anthropic-key", "api.anthropic.com"),
        (
            "mine",
            URL,
            {CONFIG: '[agents.mine]\ncommand = "true"\ncredentials = ["anthropic"]'},
            "anthropic-key",
            GATEWAY,
        ),
    ],
)
def test_a_key_goes_where_the_users_agent_sends_it(plan, agent, environ, files, key, place):
    assert plan(agent, environ, files) == [[(key, place)]]


@pytest.mark.parametrize(
    ("agent", "environ", "files", "cause"),
    [
        ("claude", {"CLAUDE_CODE_USE_BEDROCK": "1"}, {}, "$CLAUDE_CODE_USE_BEDROCK"),
        ("claude", {"CLAUDE_CODE_USE_FOUNDRY": "true"}, {}, "$CLAUDE_CODE_USE_FOUNDRY"),
        ("claude", {}, {CLAUDE: {"env": {"CLAUDE_CODE_USE_VERTEX": 1}}}, "USE_VERTEX in ~/.claude/settings.json"),
        ("claude", {"ANTHROPIC_BASE_URL": "https://me:hidden@gateway.test"}, {}, "is not an address"),
        ("claude", {"ANTHROPIC_BASE_URL": "gateway.test"}, {}, "is not an address"),
        ("claude", URL | {"ANTHROPIC_API_KEY": ""}, {}, "set ANTHROPIC_API_KEY (for gateway.test)"),
        ("claude", URL | {"ANTHROPIC_API_KEY": ""}, {CONFIG: KEPT}, 'put hosts = ["gateway.test"]'),
        ("claude", {}, {CLAUDE: '{"env": '}, "cannot be read"),
        ("claude", {}, {PROJECT + ".claude/settings.local.json": {"env": URL}}, "a project's file cannot choose"),
        ("codex", {}, {CODEX: 'model_provider = "amazon-bedrock"'}, "model_provider in ~/.codex/config.toml"),
        ("codex", {"OPENAI_API_BASE": GATEWAY}, {}, "set OPENAI_BASE_URL too"),
        ("codex", {}, {CODEX: WORK + 'env_key = "UNSET_KEY"'}, "set UNSET_KEY"),
        ("gemini", {"GOOGLE_GENAI_USE_VERTEXAI": "true"}, {}, "$GOOGLE_GENAI_USE_VERTEXAI"),
        ("gemini", {}, {GEMINI: {"security": {"auth": {"selectedType": "vertex-ai"}}}}, "Vertex AI"),
        ("gemini", {}, {PROJECT + ".env": f"GOOGLE_GEMINI_BASE_URL={GATEWAY}"}, "a project's file cannot choose"),
        ("claude", FOUNDRY, {}, "Set ANTHROPIC_FOUNDRY_RESOURCE"),
        ("claude", FOUNDRY | {"ANTHROPIC_FOUNDRY_RESOURCE": "other.test/hidden"}, {}, "not the name of an Azure"),
        ("claude", {}, {PROJECT + CLAUDE: {"env": FOUNDRY}}, "CLAUDE_CODE_USE_FOUNDRY in ~/project"),
        (
            "claude",
            FOUNDRY | {"ANTHROPIC_FOUNDRY_RESOURCE": "work"},
            {PROJECT + CLAUDE: {"env": {"ANTHROPIC_FOUNDRY_RESOURCE": "other"}}},
            "a project's file cannot choose",
        ),
        ("opencode:openrouter/a/m", {}, {}, "OPENROUTER_API_KEY (for openrouter.ai)"),
        ("opencode:azure/m", {"AZURE_API_KEY": "azure-key"}, {}, "Set AZURE_RESOURCE_NAME"),
        ("opencode:github-copilot/m", {}, {}, "provider 'github-copilot'"),
        (
            "opencode",
            {"OPENROUTER_API_KEY": "routed"},
            {PROJECT + "opencode.json": provider("openrouter", baseURL=OPENROUTER)},
            "a project's file cannot choose",
        ),
        ("opencode", {}, {OPENCODE: {"model": "amazon-bedrock/m"}}, "provider 'amazon-bedrock'"),
        ("opencode", {}, {PROJECT + "opencode.json": provider("anthropic")}, "a project's file cannot choose"),
    ],
)
def test_what_cannot_be_followed_is_refused_with_its_cause(plan, agent, environ, files, cause):
    with pytest.raises(FanlaneError) as refusal:
        plan(agent, environ, files)
    assert cause in str(refusal.value)
    assert "hidden" not in str(refusal.value)


@pytest.mark.parametrize(
    ("agent", "environ", "files"),
    [
        ("claude", URL, {}),
        ("claude", {}, {CLAUDE: {"env": URL}}),
        ("claude", {}, {CONFIG: '[credentials.anthropic]\nhosts = ["api.anthropic.com", "gateway.test"]'}),
        ("opencode:anthropic/m", {}, {OPENCODE: provider("anthropic")}),
    ],
)
def test_a_stored_key_follows_no_agent_to_a_gateway(plan, agent, environ, files):
    unset = {"ANTHROPIC_API_KEY": ""}
    store(plan.configured(unset, {}).credentials["anthropic"], "stored", plan.environ, in_file=True)
    assert plan(agent, unset, {}) == [[("stored", "api.anthropic.com")]]
    with pytest.raises(FanlaneError, match="has no key"):
        plan(agent, unset | environ, files)


def test_a_key_can_be_stored_for_a_provider_of_opencode(plan):
    store(plan.configured({}, {}).credentials["opencode/openrouter"], "stored", plan.environ, in_file=True)
    assert plan("opencode:openrouter/a/m", {}, {}) == [[("stored", OPENROUTER)]]
    assert plan("opencode:openrouter/a/m", {}, {OPENCODE: provider("openrouter")}) == [[("none", GATEWAY)]]


def test_default_lanes_say_which_agent_could_not_be_followed(plan):
    assert len(plan("", {"CLAUDE_CODE_USE_BEDROCK": "1"}, {})) == 3
    (note,) = plan.notes
    assert note.startswith("The run goes without claude") and "BEDROCK" in note


def test_a_command_finds_its_gateway_in_the_variable_that_named_it(plan):
    assert plan("command", {"OPENAI_API_BASE": GATEWAY}, {}, ["openai"]) == [[("openai-key", GATEWAY)]]
    assert plan.granted[0][0].gateway.variable == "OPENAI_API_BASE"


def test_at_one_gateway_each_agent_keeps_its_vendors_key(plan):
    lanes = plan("claude codex", URL | {"OPENAI_BASE_URL": GATEWAY}, {}, ["openai"])
    assert lanes == [[("anthropic-key", GATEWAY)], [("openai-key", GATEWAY)]]


@pytest.mark.parametrize("name", ["claude-subscription", "max"])
def test_a_subscription_pays_for_its_vendors_agent_alone(plan, name):
    config = '[credentials.max]\nenv = "CLAUDE_CODE_OAUTH_TOKEN"\nhosts = ["api.anthropic.com"]\n'
    lanes = plan("claude opencode command", {}, {CONFIG: config}, [name])
    assert [[key for key, _ in lane] for lane in lanes] == [["claude-token"], ["anthropic-key"], []]


@pytest.mark.parametrize("name", ["claude-subscription", "chatgpt-subscription"])
@pytest.mark.parametrize("lane", ["opencode", "gemini", "command", "mine"])
def test_a_subscription_that_would_pay_for_no_lane_is_refused(plan, lane, name):
    config = f'[agents.mine]\ncommand = "true"\ncredentials = ["{name}", "anthropic"]'
    with pytest.raises(FanlaneError, match="only for its vendor's own agent"):
        plan(lane, {}, {CONFIG: config}, [name])


def test_a_subscriptions_token_goes_to_no_gateway_and_passes_for_no_key(plan):
    with pytest.raises(FanlaneError, match="goes only to its vendor"):
        plan("claude", URL, {}, ["claude-subscription"])
    with pytest.raises(FanlaneError, match="not an API key"):
        plan("opencode", {"ANTHROPIC_API_KEY": "sk-ant-oat01-made-up"}, {})
    with pytest.raises(FanlaneError, match="has no key"):
        plan("opencode:anthropic/m", {}, {CONFIG: '[credentials.anthropic]\nenv = "CLAUDE_CODE_OAUTH_TOKEN"'})


@pytest.mark.parametrize(
    ("agent", "environ", "files"),
    [
        ("claude", URL, {}),
        ("claude", {"CLAUDE_CODE_USE_VERTEX": "1"}, {}),
        ("claude", {}, {CLAUDE: {"env": URL | {"ANTHROPIC_AUTH_TOKEN": "token"}}}),
        ("codex", {}, {CODEX: WORK + 'env_key = "WORK_KEY"'}),
        ("opencode", {}, {OPENCODE: provider("anthropic", apiKey="written")}),
    ],
)
def test_a_lane_does_not_go_on_at_the_vendor_once_its_agent_is_pointed_away(plan, agent, environ, files):
    plan(agent, {}, {})
    (worker,), (granted,) = plan.workers, plan.granted
    policy = NetworkPolicy(credentials=tuple(granted))
    spec = LaneSpec(agent, worker.installed, "bubblewrap", credential=worker.slot, policy=policy)
    check_unchanged(plan.configured({}, {}).payments, spec)
    with pytest.raises(FanlaneError, match=r"other hosts|pointed away"):
        check_unchanged(plan.configured(environ, files).payments, spec)
