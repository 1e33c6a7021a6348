"""Whose key pays for an agent, and whether a lane may go on with the one that it has."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fanlane.agents.catalogue import BUILT_IN, credentials_for
from fanlane.broker import credentials as keys
from fanlane.model.agent import AgentDefinition
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.lane import LaneSpec
from fanlane.model.network import Credential
from fanlane.service.start.gateways.payments import Payment, Payments


def choose(
    payments: Payments, definition: AgentDefinition, model: str | None, named: Sequence[str], environ: Mapping[str, str]
) -> Payment | None:
    """`named` are the credentials that the user granted by name. They come first. A subscription must be named."""
    if not (options := payments.options(definition, model)):
        return None
    chosen = [each for name in named for each in options if each.name == name]
    chosen += [each for each in map(payments.shared, named) if _can_substitute(payments, each, options)]
    chosen = [each for each in chosen if may_pay(each.credential, definition)]
    if chosen and chosen[0].refusal:
        raise chosen[0].refusal
    keyed = [each for each in options if not each.credential.subscription]
    if ready := chosen or [each for each in keyed if not each.refusal and keys.is_available(each.credential, environ)]:
        return ready[0]
    if refusal := next((each.refusal for each in keyed if each.refusal), None):
        raise refusal
    fixes = " or ".join(dict.fromkeys(map(_variable, keyed)))
    fix = f"set {fixes}" if fixes else f"name a credential with an API key in [agents.{definition.name}]"
    for each in keyed:
        known, gateway = payments.configured.get(each.name), each.credential.gateway
        if known and gateway and known != keys.BUILT_IN.get(each.name):
            fix += f', or put hosts = ["{gateway.host}"] under [credentials.{each.name}] if that key is for it'
    lacking = [each.credential for each in keyed]
    fix = f"run `fanlane login`, or {fix}" if fixes else fix
    message = f"{definition.name} has no key: {fix}.{keys.stored_elsewhere(lacking, environ)}"
    raise UsageError(message, *keys.ways_to_a_key(lacking))


def slot(payments: Payments, definition: AgentDefinition, model: str | None, payment: Payment) -> tuple[str, str]:
    """The name of the credential that the agent is set up for, and the variable in which it looks for that key."""
    paying, built_in = payment.credential, BUILT_IN.get(definition.kind)
    if payment.destination and (built_in or payment.name in definition.credentials):
        is_provider = definition.kind == "opencode" and payment.name not in payments.configured
        return payment.name if is_provider else payment.destination.vendor, payment.destination.lane_variable
    if built_in:
        slots = [keys.BUILT_IN[name] for name in credentials_for(built_in, model)]
    else:
        slots = [payments.configured[name] for name in definition.credentials]
    alike = (
        [each for each in slots if each.name == paying.name]
        or [each for each in slots if each.env == paying.env]
        or [each for each in slots if _same_vendor(each, paying)]
    )
    found = alike[0] if alike else paying
    return found.name, found.env


def with_gateway(definition: AgentDefinition, payment: Payment | None) -> AgentDefinition:
    """Adds what a built-in agent needs to find its gateway. Other programs find it in the vendor's variable."""
    if not (payment and payment.destination and definition.kind in BUILT_IN):
        return definition
    return replace(definition, env={**payment.destination.env, **definition.env}, settings=payment.destination.settings)


def may_pay(credential: Credential, definition: AgentDefinition) -> bool:
    return not credential.subscription or keys.subscriber(credential) == definition.kind


def only_for_own_agent(credential: Credential) -> UsageError:
    return UsageError(
        f"The credential '{credential.name}' is a subscription, which pays only for its vendor's own agent, "
        f"{keys.subscriber(credential)}. Leave it out, and give other agents an API key."
    )


def check_unchanged(payments: Payments, spec: LaneSpec) -> None:
    """Refuses to go on with a lane's conversation if its credential is now for another gateway or other hosts."""
    assert spec.installed
    definition = spec.installed.definition
    for granted in spec.policy.credentials:
        if not may_pay(granted, definition):
            raise only_for_own_agent(granted)
        now = payments.credentials.get(granted.name)
        if granted.name in payments.configured:
            options = payments.options(definition, spec.model) if granted.name == spec.credential else []
            payment = next((each for each in options if each.name == granted.name), payments.shared(granted.name))
            if payment.refusal:
                raise payment.refusal
            now = payment.credential
        if not now or now.gateway != granted.gateway or not set(granted.hosts) <= set(now.hosts):
            raise FanlaneError(
                f"The credential '{granted.name}' is now for other hosts than {', '.join(granted.hosts)}, or is gone. "
                "Put your settings back as they were, or start a new run."
            )


def _can_substitute(payments: Payments, named: Payment, options: Sequence[Payment]) -> bool:
    """Whether a named credential is for the agent's vendor. A gateway's host cannot tell, as it may serve several."""
    own = [each.name for each in options if each.name in payments.configured]
    credential = payments.configured[named.name]
    is_for_gateway = named.destination is not None and named.destination.vendor in own
    return is_for_gateway or any(_same_vendor(credential, payments.configured[name]) for name in own)


def _variable(payment: Payment) -> str:
    credential = payment.credential
    return credential.env + (f" (for {credential.gateway.host})" if credential.gateway else "")


def _same_vendor(one: Credential, other: Credential) -> bool:
    return one.env == other.env or not set(one.hosts).isdisjoint(other.hosts)
