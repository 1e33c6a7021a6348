"""Logging in with an API key: which credential it is for, trying it, keeping it and forgetting it."""

import secrets
from dataclasses import dataclass, field

from fanlane.broker import credentials, stored_keys
from fanlane.broker.pasted_keys import NO_SUBSCRIPTIONS, check_vendor, pasted_key
from fanlane.broker.stored_keys import NoKeyring, StoredKey, origins
from fanlane.model.errors import FanlaneError, UsageError, again, instead
from fanlane.model.network import Credential, FromVariable, NoKey
from fanlane.service.admin.machine import configuration_here, upstream_of
from fanlane.service.configuration import Configuration
from fanlane.service.context import Context
from fanlane.service.start.gateways.payments import Payment
from fanlane.service.start.request import unknown

_CONSOLES = {
    "api.anthropic.com": "https://platform.claude.com/settings/keys",
    "api.openai.com": "https://platform.openai.com/api-keys",
    "generativelanguage.googleapis.com": "https://aistudio.google.com/apikey",
}
_OTHER_NAMES = {"claude-code": "claude", "claude code": "claude", "gemini-cli": "gemini", "gemini cli": "gemini"}
_OPENCODE = "opencode/"
_LONGEST_NAME = 24
"""Anything longer that is not known may be a key in the wrong place, and is not repeated."""


@dataclass(frozen=True)
class Account:
    """A credential, as the user's settings have it now."""

    payment: Payment
    agents: tuple[str, ...]
    """Those that it can pay for."""
    source: str | None
    """Where its key comes from, if it has one."""

    @property
    def credential(self) -> Credential:
        return self.payment.credential

    @property
    def name(self) -> str:
        return self.credential.name

    @property
    def address(self) -> str:
        return ", ".join(origin.removeprefix("https://") for origin in origins(self.credential))

    @property
    def console(self) -> str | None:
        """Where keys are made."""
        return _CONSOLES.get(self.credential.hosts[0])

    @property
    def is_common(self) -> bool:
        """Whether a list has it before it has a key. OpenCode knows a dozen providers."""
        return bool(self.agents or self.source or not self.name.startswith(_OPENCODE))

    @property
    def takes_login(self) -> bool:
        return isinstance(self.credential.source, FromVariable)


@dataclass(frozen=True)
class Entered:
    account: Account
    key: str = field(repr=False)
    untried: str = ""
    """Why nothing shows that it works."""
    token: str = field(default_factory=lambda: secrets.token_hex(8))


class NotKept(FanlaneError):
    """The key can still be kept, if the user says so. A front end holds `entered` meanwhile."""

    def __init__(self, message: str, entered: Entered, *, wants_file: bool) -> None:
        keep = (
            again("Keep it in a file that only you can read", file=True)
            if wants_file
            else again("Keep it all the same", untried=True)
        )
        super().__init__(message, keep)
        self.entered, self.wants_file = entered, wants_file


def accounts(context: Context, configured: Configuration | None = None) -> list[Account]:
    configured = configured or configuration_here(context)
    payments: dict[str, Payment] = {}
    agents: dict[str, list[str]] = {}
    for agent, definition in configured.agents.items():
        for payment in configured.payments.options(definition, None):
            if not payment.refusal:
                payments.setdefault(payment.credential.name, payment)
                agents.setdefault(payment.credential.name, []).append(agent)
    for payment in map(configured.payments.shared, configured.payments.configured):
        if not payment.refusal:
            payments.setdefault(payment.credential.name, payment)
    for name in configured.credentials:
        # OpenCode's other providers pay for the models that name them.
        if name.startswith(_OPENCODE):
            model = f"{name.removeprefix(_OPENCODE)}/any"
            for payment in configured.payments.options(configured.agents["opencode"], model):
                if not payment.refusal:
                    payments.setdefault(payment.credential.name, payment)
    return [
        Account(each, tuple(agents.get(name, ())), credentials.source_of(each.credential, context.environ))
        for name, each in payments.items()
        if each.credential.hosts and not each.credential.subscription
    ]


def account_named(context: Context, name: str) -> Account:
    """`name` is a credential's or an agent's."""
    configured, name = configuration_here(context), name.strip()
    known, payments = accounts(context, configured), configured.payments
    if name not in (*configured.agents, *configured.credentials):
        name = _OTHER_NAMES.get(name.lower(), name.lower())
    found = (
        [each for each in known if each.name == name]
        or [each for each in known if name in each.agents]
        or [each for each in known if each.name == f"{_OPENCODE}{name}"]
    )
    if len(found) > 1:
        ways = (instead(f"Give a key for {each.address}", "login", name=each.name) for each in found)
        raise UsageError(f"{name} can use any of several keys.", *ways)
    if not found:
        if name in payments.configured and payments.configured[name].subscription:
            raise UsageError(NO_SUBSCRIPTIONS)
        options = [payments.shared(name)] if name in payments.configured else []
        options += payments.options(configured.agents[name], None) if name in configured.agents else []
        if refusal := next((each.refusal for each in options if each.refusal), None):
            raise refusal
        if len(name) > _LONGEST_NAME:
            raise UsageError("That is no credential's name. If it is a key, give it only when fanlane asks for it.")
        raise unknown(
            "credential", name, [each.name for each in known if each.is_common], "Or one of OpenCode's providers."
        )
    if isinstance(found[0].credential.source, NoKey):
        raise UsageError(f"Your agent's settings send no key to {found[0].address}. Name its variable there first.")
    if not found[0].takes_login:
        raise UsageError(
            f"Your settings take the key for '{found[0].name}' from {found[0].source}, so a stored one would not be "
            "used. Change it there."
        )
    return found[0]


def enter(context: Context, account: Account, text: str, *, untried: bool = False) -> Entered:
    """Tries the key, at the one address to which lanes would send it."""
    from fanlane.broker.key_trial import try_key

    key, credential, destination = pasted_key(text), account.credential, account.payment.destination
    check_vendor(key, credential)
    if untried:
        return Entered(account, key, "you chose to keep it untried")
    vendor = destination.vendor if destination else credentials.vendor_at(credential)
    variable = destination.lane_variable if destination else credential.env
    trial = try_key(credential, vendor, variable, key, upstream_of(context), context.environ)
    if trial.outcome == "refused":
        fix = f"Copy it again, or make a new one at {account.console}" if account.console else "Copy it again."
        if vendor == "openai":
            fix = f"It also does that to a good key that is not permitted to list models. {fix}"
        entered = Entered(account, key, "it refused the key just now")
        raise NotKept(f"{account.address} refused the key ({trial.reason}). {fix}", entered, wants_file=False)
    if trial.outcome == "unreachable":
        entered, problem = Entered(account, key, "it could not be reached"), f"{account.address} could not be reached"
        raise NotKept(f"{problem}, so the key may well be good. {trial.reason}", entered, wants_file=False)
    return Entered(account, key, trial.reason)


def keep(context: Context, entered: Entered, *, in_file: bool = False) -> tuple[StoredKey, str | None]:
    """Also gives the variable that is used in place of the stored key, if one is set."""
    credential = entered.account.credential
    try:
        stored = stored_keys.store(credential, entered.key, context.environ, in_file=in_file)
    except NoKeyring as error:
        works = "" if entered.untried else f"{entered.account.address} took the key, but it is not kept yet. "
        raise NotKept(f"{works}{error}", entered, wants_file=True) from None
    context.store.database.wake()
    return stored, credentials.variable_in_use(credential, context.environ)


def forget(context: Context, name: str) -> list[tuple[StoredKey, bool]]:
    """Those of a credential, for whichever hosts. With each comes whether it is surely gone from the keyring."""
    stored = stored_keys.stored_keys(context.environ)
    if not any(each.name == name for each in stored):
        name = account_named(context, name).name
    if not (chosen := [each for each in stored if each.name == name]):
        raise UsageError(f"fanlane keeps no key for '{name}'.")
    forgotten = [(each, stored_keys.forget(each)) for each in chosen]
    context.store.database.wake()
    return forgotten


def unused(context: Context, known: list[Account]) -> list[StoredKey]:
    """The stored keys for hosts to which their credential's calls no longer go."""
    used = {stored_keys.stored_for(each.credential, context.environ) for each in known}
    return [each for each in stored_keys.stored_keys(context.environ) if each not in used]


def stored_names(context: Context) -> list[str]:
    return list(dict.fromkeys(each.name for each in stored_keys.stored_keys(context.environ)))
