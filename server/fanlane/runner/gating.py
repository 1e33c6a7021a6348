"""How the sandboxes of a run with a browser are gated, and what its agents and their cards say of that."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from fanlane.broker.credentials import is_for_models
from fanlane.model.agent import AgentDefinition
from fanlane.model.lane import Fact, LaneSpec
from fanlane.model.network import SCHEME_PORTS, Gating, covers, join_host

FOR_THE_AGENT = (
    "A request that could send, buy, delete or publish, such as a form's, waits until the user approves it, unless it "
    "is to localhost. That can take five minutes. Meanwhile a command hangs, and clicks and snapshots time out, which "
    "is no failure: take snapshots until the page answers. If you leave the page, submit again or end your turn, the "
    "request is not sent. If the user denies it, it gets status 403 with the reason. Then do not try another way."
)
ON_THE_CARD = Fact(
    "Network", "gate", "what could send, buy, delete or publish waits for you. Model calls and plain GETs pass unasked"
)
_MODEL_URL_VARIABLE = re.compile(r"(ANTHROPIC|OPENAI|(GOOGLE_)?GEMINI)_(BASE_URL|API_BASE)")
_OPENCODES_URL = re.compile(r'"baseURL"\s*:\s*"([^"]+)"')


def gating(spec: LaneSpec, *, asks: bool) -> Gating:
    granted = spec.policy.credentials
    return Gating(
        asks,
        frozenset(each.name for each in granted if is_for_models(each)),
        granted[0].name if granted and spec.credential else None,
        frozenset(_model_urls(spec.installed.definition) if spec.installed else ()),
    )


def _model_urls(agent: AgentDefinition) -> Iterator[str]:
    """Where the user has told the agent that its model is, if that is among the agent's own hosts."""
    named = [value for name, value in agent.env.items() if _MODEL_URL_VARIABLE.fullmatch(name)]
    for text in (*named, *_OPENCODES_URL.findall(agent.env.get("OPENCODE_CONFIG_CONTENT", ""))):
        try:
            url = urlsplit(text.strip())
            usual = SCHEME_PORTS[url.scheme]
            name, port = url.hostname or "", url.port or usual
        except (ValueError, KeyError):
            continue
        if covers(agent.hosts, name, port):
            yield f"{url.scheme}://{join_host(name, None if port == usual else port)}{url.path.rstrip('/')}"
