"""The credentials that can pay for an agent, each bound to where the user's own agent would send its key."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

from fanlane.agents.catalogue import credentials_for
from fanlane.broker.credentials import BUILT_IN
from fanlane.model.agent import AgentDefinition
from fanlane.model.errors import FanlaneError
from fanlane.model.network import Credential, FromSettings, FromVariable, Gateway, covers
from fanlane.service.start.gateways import claude, codex, gemini, opencode
from fanlane.service.start.gateways.destination import (
    OTHER_URL_VARIABLES,
    URL_VARIABLES,
    Destination,
    Key,
    NotFollowed,
    OtherLogin,
    gateway_at,
    not_read_by,
)
from fanlane.service.start.gateways.settings import AgentSettings, Value, given

_VENDORS: Mapping[str, str] = {"claude": "anthropic", "codex": "openai", "gemini": "google"}
_READERS = {"anthropic": claude.destination, "openai": codex.destination, "google": gemini.destination}

type Found = Destination | NotFollowed | None
"""`None` stands for the vendor's own API."""


@dataclass(frozen=True)
class Payment:
    name: str
    """Of the credential, or of OpenCode's provider, that the agent asks for."""
    credential: Credential
    """The one that would pay for it."""
    destination: Destination | None = None
    refusal: NotFollowed | None = None


class Payments:
    """It reads the agents' settings only once it is asked something."""

    def __init__(self, settings: AgentSettings, configured: Mapping[str, Credential], pinned: Collection[str]) -> None:
        """`pinned` are the credentials whose hosts the user has configured. Their keys go to no other."""
        self._settings, self.configured, self._pinned = settings, configured, pinned
        self._opencode = opencode.OpenCode(settings)

    @cached_property
    def credentials(self) -> dict[str, Credential]:
        """Those that are configured, and those that the agents' own settings make."""
        payments = [*map(self.shared, self.configured), *(self._for_own_agent(*each) for each in _VENDORS.items())]
        payments += map(self._for_opencode, self._opencode.described())
        return {each.credential.name: each.credential for each in payments if each.credential.hosts}

    @cached_property
    def variables(self) -> list[Value]:
        """Those of the environment, and those that the agents' own settings add."""
        found = list(self._settings.shell().values())
        for agent in (claude, codex, gemini):
            with suppress(FanlaneError):  # Whoever asks for that agent is told.
                found += agent.written_variables(self._settings).values()
        return found

    def options(self, definition: AgentDefinition, model: str | None) -> list[Payment]:
        """In order of preference. An agent that fanlane's own configuration points somewhere is left to that."""
        names, vendor = credentials_for(definition, model), _VENDORS.get(definition.kind)
        if vendor and URL_VARIABLES[vendor] not in definition.env:
            return [self._for_own_agent(definition.kind, name) for name in names]
        is_steered = opencode.INLINE in definition.env or not URL_VARIABLES.keys() >= set(definition.credentials)
        if definition.kind == "opencode" and names and not is_steered:
            return [self._for_opencode(name) for name in self._opencode.providers(model, definition.credentials)]
        return [self.shared(name) for name in names]

    def shared(self, name: str) -> Payment:
        """For any program but the vendor's own agent."""
        credential = self.configured[name]
        if name in self._pinned:
            return self._as_configured(credential)
        return self._payment(name, name, self._shared.get(name))

    def _as_configured(self, credential: Credential) -> Payment:
        """An agent is pointed at its gateway only if that is among the hosts that the user gave the credential."""
        for found in (*self._own.values(), *self._shell.values()):
            if not isinstance(found, Destination) or found.is_vendors_own:
                continue
            fits = credential.name == found.vendor or credential.env in (found.lane_variable, found.key.variable)
            if fits and covers(credential.hosts, found.gateway.name, found.gateway.port):
                pointed = replace(credential, gateway=found.gateway, headers=found.headers)
                return Payment(credential.name, pointed, found)
        return Payment(credential.name, credential)

    def _for_own_agent(self, kind: str, name: str) -> Payment:
        credential, found = self.configured[name], self._own[_VENDORS[kind]]
        if name in self._pinned or not (name == _VENDORS[kind] or credential.subscription):
            return self.shared(name)
        if found is None:
            shared = self.shared(name)
            return replace(shared, refusal=not_read_by(kind, shared.destination)) if shared.destination else shared
        if isinstance(found, NotFollowed):
            return Payment(name, self.shared(name).credential, refusal=found)
        if not credential.subscription:
            return self._payment(name, name if found is self._shared[name] else f"{kind}/gateway", found)
        refusal = NotFollowed(
            f"{found.named_by} sends {kind} to {found.gateway.host}, and a subscription's token goes only to its "
            f"vendor. Leave the credential '{name}' out."
        )
        return Payment(name, credential, refusal=None if found.is_vendors_own else refusal)

    def _for_opencode(self, name: str) -> Payment:
        shared = self.shared(name) if name in URL_VARIABLES else None
        usual = shared.credential.gateway if shared else None
        found = _attempt(partial(self._opencode.destination, name, usual))
        is_vendors = isinstance(found, Destination) and found.is_vendors_own and not usual
        if not shared or (found and not is_vendors and name not in self._pinned):
            return self._payment(name, f"opencode/{name}", found)
        if shared.destination and usual:
            pointed = replace(shared.destination, env={}, settings=opencode.pointed_at(usual, name))
            return replace(shared, destination=replace(pointed, lane_variable=BUILT_IN[name].env))
        return shared

    def _payment(self, name: str, called: str, found: Found) -> Payment:
        if not isinstance(found, Destination):
            return Payment(name, self.configured.get(called) or Credential(called, "", ()), refusal=found)
        vendors, key, gateway = self.configured[found.vendor], found.key, found.gateway
        # The user's agent knows nothing of a key that fanlane's configuration names, so no gateway has ever had it.
        if found.is_vendors_own and key == Key(BUILT_IN[found.vendor].env) and found.vendor not in self._pinned:
            key = Key(vendors.env, vendors.source)
        subscription = any(each.subscription and each.env == key.variable for each in self.configured.values())
        paths = _below(gateway, vendors.paths or BUILT_IN[found.vendor].paths)
        credential = Credential(called, key.variable, (gateway.host,), paths, key.source, subscription, gateway)
        return Payment(name, replace(credential, headers=found.headers), found)

    @cached_property
    def _own(self) -> dict[str, Found]:
        """Where each vendor's own agent goes. The vendor's address matters only if it overrides another."""
        found = {vendor: _attempt(partial(read, self._settings)) for vendor, read in _READERS.items()}
        return {
            vendor: None if isinstance(each, Destination) and each.is_vendors_own and not self._shell[vendor] else each
            for vendor, each in found.items()
        }

    @cached_property
    def _shell(self) -> dict[str, Found]:
        """Where each vendor's libraries go."""
        return {vendor: _attempt(partial(self._from_shell, vendor)) for vendor in URL_VARIABLES}

    def _from_shell(self, vendor: str) -> Destination | None:
        shell, variable = self._settings.shell(), BUILT_IN[vendor].env
        if not (url := given(shell, URL_VARIABLES[vendor], OTHER_URL_VARIABLES[vendor])):
            return None
        if vendor == "anthropic" and given(shell, claude.TOKEN) and not given(shell, variable):
            variable = claude.TOKEN
        found = Destination(vendor, gateway_at(url, url.name), url.origin, Key(variable), variable)
        return None if found.is_vendors_own else found

    @cached_property
    def _shared(self) -> dict[str, Found]:
        """Where each vendor's usual key goes. One that the vendor's agent gives to a gateway is that gateway's."""
        shared = dict(self._shell)
        for vendor, own in self._own.items():
            shell = shared[vendor]
            if isinstance(own, Destination):
                agree = shell is None or (isinstance(shell, Destination) and shell.gateway == own.gateway)
                shared[vendor] = own if agree and self._has_usual_key(own) else shell
            elif not isinstance(own, OtherLogin):
                shared[vendor] = shell or own
        return shared

    def _has_usual_key(self, found: Destination) -> bool:
        """Whether its key is the one in the vendor's usual variable, by name or by value."""
        key, usual, environ = found.key, self.configured[found.vendor], self._settings.environ
        if key == Key(BUILT_IN[found.vendor].env):
            return True
        names = (usual.env, *(usual.source.also if isinstance(usual.source, FromVariable) else ()))
        in_use = next(filter(None, (environ.get(name, "").strip() for name in names)), None)
        text = key.source.key if isinstance(key.source, FromSettings) else environ.get(key.variable, "").strip()
        return isinstance(key.source, FromSettings | FromVariable) and text == in_use


def _attempt(find: Callable[[], Destination | None]) -> Found:
    """One agent's trouble must not stop the others."""
    try:
        return find()
    except FanlaneError as error:
        return error if isinstance(error, NotFollowed) else NotFollowed(str(error))


def _below(gateway: Gateway, rules: tuple[str, ...]) -> tuple[str, ...]:
    """A vendor's paths at a gateway. Some clients add the API's version to its address, and others expect it there."""
    found = []
    for method, space, path in (rule.rpartition(" ") for rule in rules):
        found += [f"{method}{space}{gateway.path}{each}" for each in (path, re.sub(r"^/v1\*?(?=/)", "", path))]
    return tuple(dict.fromkeys(found))
