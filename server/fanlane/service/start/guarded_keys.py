"""Finds the keys that must stay out of a run, and keeps them out of what the user wrote for it."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from fanlane.broker.credentials import BUILT_IN, read_key
from fanlane.broker.stored_keys import stored_values, unreadable
from fanlane.model.errors import UsageError
from fanlane.model.keys import Keys, known_keys
from fanlane.model.lane import LaneSpec
from fanlane.model.network import Credential, FromCommand, FromKeyring, FromSettings, FromVariable, keys_in_headers
from fanlane.model.run import Run
from fanlane.runner.launch import Secrets
from fanlane.service.configuration import Configuration
from fanlane.service.context import Context
from fanlane.service.start.gateways.claude import TOKEN
from fanlane.service.start.planning import RunPlan

KEY_IN_TEXT = "Your text held the key of the credential '{}'. Lanes get it with the key taken out."
_USE_PLACEHOLDER = "Take it out. A lane that is granted the credential finds a placeholder in its variable."
_PREVIEW_SECONDS = 120


@dataclass(frozen=True, repr=False)
class _Read:
    key: str
    spare_until: float
    """Until this time, a start uses the key that its preview read, so that the user is not prompted twice."""


# A command or the keyring may prompt or be slow, so an editor's server remembers what they last gave.
_read: dict[Credential, _Read] = {}


def key_for_start(context: Context, credential: Credential) -> str:
    last = _read.get(credential)
    key = last.key if last and time.monotonic() < last.spare_until else read_key(credential, context.environ)
    if isinstance(credential.source, FromCommand | FromKeyring):
        _read[credential] = _Read(key, 0)
    return key


def guarded_keys(context: Context, configured: Configuration, lanes: Iterable[LaneSpec] = ()) -> Keys:
    """The keys in the environment or agents' settings, stored ones, those read before, and those of `lanes`."""
    granted = {each.name for lane in lanes for each in lane.policy.credentials}
    for credential in _unread(configured):
        if credential.name in granted:
            with suppress(UsageError):  # Whatever needs the key says so.
                _read[credential] = _Read(read_key(credential, context.environ), time.monotonic() + _PREVIEW_SECONDS)
    variables = {TOKEN: "anthropic"} | {
        variable: each.name
        for each in (*BUILT_IN.values(), *configured.payments.configured.values(), *configured.credentials.values())
        for variable in (each.env, *(each.source.also if isinstance(each.source, FromVariable) else ()))
    }
    values = list(configured.mcp.secrets)
    values += ((each.text, variables[each.name]) for each in configured.payments.variables if each.name in variables)
    values += stored_values(context.environ)
    values += ((last.key, each.name) for each, last in _read.items())
    for each in configured.credentials.values():
        if isinstance(each.source, FromSettings):
            values.append((each.source.key, each.name))
        values += ((key, each.name) for key in keys_in_headers(each.headers))
    return known_keys(values)


def unguarded_notes(context: Context) -> list[str]:
    """A run that needs no stored key goes on with the keyring locked, but not in silence."""
    return [
        f"The keyring did not give the stored key for '{name}', so a file that holds it is not kept out of lanes."
        for name in dict.fromkeys(unreadable(context.environ))
    ]


def granting_nothing(context: Context, configured: Configuration, run: Run) -> Secrets:
    """For a run's shells and checks. They get no key, and its lanes' keys must stay out of them too."""
    return Secrets(dict(context.environ), guarded_keys(context, configured, (lane.spec for lane in run.lanes)))


def would_ask_for_keys(configured: Configuration, lanes: Iterable[LaneSpec]) -> bool:
    """Whether guarding these lanes' keys takes a command or the keyring, either of which may prompt."""
    granted = {each.name for lane in lanes for each in lane.policy.credentials}
    return any(each.name in granted for each in _unread(configured))


def knows_no_key_yet(configured: Configuration) -> bool:
    """Whether a run's key may be one that only a command or the keyring can tell."""
    return not _read and bool(_unread(configured))


def _unread(configured: Configuration) -> list[Credential]:
    return [
        each
        for each in configured.credentials.values()
        if isinstance(each.source, FromCommand | FromKeyring) and each not in _read
    ]


def without_keys(plan: RunPlan, keys: Keys) -> RunPlan:
    """Takes keys out of the task and the settings. A command that holds one is refused, as it would change."""
    request, settings = plan.request, plan.settings
    for what, command in (("test", settings.check), ("setup", settings.setup)):
        refuse_command(keys, f"The {what} command", command or "")
    refuse_command(keys, "The preview's command, or a page,", repr(plan.app))
    for lane in plan.specs:
        refuse_command(keys, "A lane's command, or its agent's settings,", repr(lane))
    settings = replace(
        settings,
        variables={name: value for name, value in settings.variables.items() if not keys.found_in(value)},
        env={name: keys.hidden_in(value) for name, value in settings.env.items()},
        home_files={name: keys.hidden_in(text) for name, text in settings.home_files.items()},
    )
    notes = [KEY_IN_TEXT.format(name)] if (name := keys.found_in(request.task)) else []
    request = request.model_copy(update={"task": keys.hidden_in(request.task)})
    refuse_command(keys, "One of the run's settings", repr((request, settings, plan.configuration.config.check)))
    return replace(plan, request=request, settings=settings, notes=(*plan.notes, *notes))


def refuse_command(keys: Keys, what: str, command: str) -> None:
    keys.refuse_in(what, command, _USE_PLACEHOLDER)


def keyless_text(context: Context, keys: Keys, text: str) -> str:
    if name := keys.found_in(text):
        context.warn(KEY_IN_TEXT.format(name))
    return keys.hidden_in(text)
