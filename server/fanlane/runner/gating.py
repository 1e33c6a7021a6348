"""How the sandboxes of a run with a browser are gated, and what its agents and their cards say of that."""

from fanlane.broker.credentials import is_for_models
from fanlane.model.lane import Fact, LaneSpec
from fanlane.model.network import Gating

FOR_THE_AGENT = (
    "A request that could send, buy, delete or publish, such as a form's, waits until the user approves it, unless it "
    "is to localhost. That can take five minutes. Meanwhile a command hangs, and clicks and snapshots time out, which "
    "is no failure: take snapshots until the page answers. If you leave the page, submit again or end your turn, the "
    "request is not sent. If the user denies it, it gets status 403 with the reason. Then do not try another way."
)
ON_THE_CARD = Fact(
    "Network", "gate", "what could send, buy, delete or publish waits for you. Model calls and plain GETs pass unasked"
)


def gating(spec: LaneSpec, *, asks: bool) -> Gating:
    granted = spec.policy.credentials
    # The first pays for the agent, whichever vendor it is for.
    paying = granted[:1] if spec.credential else ()
    return Gating(asks, frozenset(each.name for each in granted if each in paying or is_for_models(each)))
