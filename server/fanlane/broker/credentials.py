"""The credentials that need no configuration, and reading a credential's key on the host."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterable, Mapping

from fanlane.broker.stored_keys import origins, read_stored, stored_for, stored_keys
from fanlane.model.errors import NextStep, UsageError, instead
from fanlane.model.network import Credential, FromCommand, FromKeyring, FromSettings, FromVariable, NoKey
from fanlane.model.text import one_line

COMMAND_SECONDS = 60
"""Long enough to unlock a password manager."""
LONGEST_KEY = 16_384
_SUBSCRIPTION_TOKEN = "sk-ant-oat"
_SUBSCRIBERS = {"claude-subscription": "claude", "chatgpt-subscription": "codex"}

# Batches are left out, here and for Google: their cost never passes the meter.
_ANTHROPIC = (
    *("POST /v1/messages$", "POST /v1/messages/count_tokens$", "GET /v1/models"),
    *("GET /api/claude_code/settings$", "GET /api/claude_code/policy_limits$"),
)
_GOOGLE_CALLS = ("generateContent", "streamGenerateContent", "countTokens", "embedContent", "batchEmbedContents")

BUILT_IN: Mapping[str, Credential] = {
    credential.name: credential
    for credential in (
        Credential("anthropic", "ANTHROPIC_API_KEY", ("api.anthropic.com",), _ANTHROPIC),
        Credential(
            "openai",
            "OPENAI_API_KEY",
            ("api.openai.com",),
            (
                "/v1/responses$",
                "POST /v1/responses/compact$",
                "POST /v1/responses/input_tokens$",
                "POST /v1/chat/completions$",
                "POST /v1/completions$",
                "POST /v1/embeddings$",
                "POST /v1/alpha/search$",
                "GET /v1/models",
            ),
            FromVariable(also=("CODEX_API_KEY",)),
        ),
        Credential(
            "google",
            "GEMINI_API_KEY",
            ("generativelanguage.googleapis.com",),
            ("GET /v1*/models", *(f"POST /v1*/models/*:{call}$" for call in _GOOGLE_CALLS)),
            FromVariable(also=("GOOGLE_API_KEY",)),
        ),
        # It only reads: a lane's work comes back as a diff, not as a push.
        Credential(
            "github",
            "GITHUB_TOKEN",
            ("github.com", "api.github.com"),
            (
                "GET /repos",
                "GET /search",
                "GET /user$",
                "GET /rate_limit$",
                "GET /*/*/info/refs$",
                "POST /*/*/git-upload-pack$",
            ),
            FromVariable(also=("GH_TOKEN",)),
        ),
        Credential(
            "claude-subscription", "CLAUDE_CODE_OAUTH_TOKEN", ("api.anthropic.com",), _ANTHROPIC, subscription=True
        ),
        Credential(
            "chatgpt-subscription",
            "CHATGPT_ACCESS_TOKEN",
            ("chatgpt.com",),
            (
                "/backend-api/codex/responses$",
                "POST /backend-api/codex/responses/compact$",
                "POST /backend-api/codex/alpha/search$",
                "GET /backend-api/codex/models$",
                "GET /backend-api/wham/accounts/check$",
            ),
            subscription=True,
        ),
    )
}


def is_available(credential: Credential, environ: Mapping[str, str]) -> bool:
    """Runs no command and opens no keyring: the user who configured one is taken at their word."""
    return source_of(credential, environ) is not None


def source_of(credential: Credential, environ: Mapping[str, str]) -> str | None:
    """Where its key comes from, for display, if it has one. A variable comes before a stored key."""
    is_variable = isinstance(credential.source, FromVariable)
    if is_variable and not (variable_in_use(credential, environ) or stored_for(credential, environ)):
        return None
    return _origin(credential, environ)


def variable_in_use(credential: Credential, environ: Mapping[str, str]) -> str | None:
    names = (credential.env, *credential.source.also) if isinstance(credential.source, FromVariable) else ()
    return next((name for name in names if environ.get(name, "").strip()), None)


def vendor_at(credential: Credential) -> str:
    """The built-in credential whose API it is for, or else its own name."""
    alike = (each for each in BUILT_IN.values() if set(credential.hosts) & set(each.hosts))
    return next((each.name for each in alike), credential.name)


def is_for_models(credential: Credential) -> bool:
    return credential.gateway is not None or vendor_at(credential) in BUILT_IN.keys() - {"github"}


def ways_to_a_key(lacking: Iterable[Credential]) -> list[NextStep]:
    hosts = {each.name: each.hosts[0] for each in lacking if each.hosts and not each.subscription}
    return [instead(f"Give a key for {host}", "login", name=name) for name, host in hosts.items()]


def stored_elsewhere(lacking: Iterable[Credential], environ: Mapping[str, str]) -> str:
    """A sentence for one who has logged in, and whose calls have since been pointed at another host."""
    for credential in lacking:
        if stored := next((each for each in stored_keys(environ) if each.name == credential.name), None):
            entered, now = one_line(", ".join(stored.origins)), ", ".join(origins(credential))
            return f" The stored key was entered for {entered}, so it does not go to {now}."
    return ""


def no_key(credential: Credential, environ: Mapping[str, str]) -> UsageError:
    also = credential.source.also if isinstance(credential.source, FromVariable) else ()
    ways = ways_to_a_key([credential])
    fix = f"{'Run `fanlane login`, or set' if ways else 'Set'} {' or '.join((credential.env, *also))}"
    elsewhere = stored_elsewhere([credential], environ)
    return UsageError(f"The credential '{credential.name}' has no key. {fix}.{elsewhere}", *ways)


def subscriber(credential: Credential) -> str | None:
    """If the credential is a subscription under any name, the one agent that it may pay for."""
    for name, agent in _SUBSCRIBERS.items():
        if credential.name == name or credential.env == BUILT_IN[name].env:
            return agent
    return "codex" if "chatgpt.com" in credential.hosts else None


def payer(credential: Credential, environ: Mapping[str, str] | None = None) -> str:
    """Whose key it is, for display. With `environ`, it names the variable that is really used."""
    origin = "with no key" if isinstance(credential.source, NoKey) else f"from {_origin(credential, environ or {})}"
    return f"{credential.name}, {origin}" + (f", at {credential.gateway.url}" if credential.gateway else "")


def read_key(credential: Credential, environ: Mapping[str, str]) -> str:
    """May block, on a command or on the keyring. No error holds any part of what was read."""
    match credential.source:
        case FromVariable():
            if variable := variable_in_use(credential, environ):
                key = environ[variable]
            elif stored := stored_for(credential, environ):
                key = read_stored(stored)
            else:
                raise no_key(credential, environ)
        case FromCommand(command):
            key = _from_command(credential.name, command, environ)
        case FromKeyring(service, user):
            key = _from_keyring(credential.name, service, user)
        case FromSettings(key=key):
            pass
        case NoKey():
            return "none"
    key = key.strip()
    if key.startswith(_SUBSCRIPTION_TOKEN) and not credential.subscription:
        raise UsageError(
            f"The key for '{credential.name}', from {_origin(credential, environ)}, is a Claude subscription's token, "
            "not an API key. Put an API key there."
        )
    if not key:
        fault = "is empty"
    elif "\n" in key or "\r" in key:
        fault = "has several lines"
    elif not (key.isascii() and key.isprintable()) or len(key) > LONGEST_KEY:
        fault = "cannot be sent in a header"
    else:
        return key
    raise UsageError(
        f"The key for '{credential.name}', from {_origin(credential, environ)}, {fault}. "
        "It must be the key alone, as one line of ASCII."
    )


def _origin(credential: Credential, environ: Mapping[str, str]) -> str:
    match credential.source:
        case FromVariable():
            variable = variable_in_use(credential, environ)
            stored = None if variable else stored_for(credential, environ)
            return f"fanlane login ({stored.place})" if stored else f"${variable or credential.env}"
        case FromCommand():
            # Not the command's text, which may hold a secret.
            return "its command"
        case FromKeyring(service, user):
            return f"the keyring ({one_line(service)}, {one_line(user)})"
        case FromSettings(file):
            return one_line(file)
        case NoKey():
            return "nowhere"


def _from_command(name: str, command: str, environ: Mapping[str, str]) -> str:
    fix = f"Run the `command` of [credentials.{name}] yourself to see why."
    with subprocess.Popen(
        ["/bin/sh", "-c", command],
        # Not the project's folder, where a relative name could mean a file that a lane wrote.
        cwd=home if os.path.isdir(home := environ.get("HOME", "/")) else "/",
        env=environ,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            printed, _ = process.communicate(timeout=COMMAND_SECONDS)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise UsageError(f"The command for the key '{name}' took over {COMMAND_SECONDS} s. {fix}") from None
    if process.returncode:
        raise UsageError(f"The command for the key '{name}' ended with status {process.returncode}. {fix}")
    return printed.decode(errors="replace")


def _from_keyring(name: str, service: str, user: str) -> str:
    import keyring

    try:
        key = keyring.get_password(service, user)
    except Exception as error:  # Each backend has errors of its own.
        raise UsageError(
            f"The system keyring did not give the key '{name}' ({type(error).__name__}). "
            f"Unlock it, or give [credentials.{name}] a `command` instead."
        ) from None
    if key is None:
        raise UsageError(f"The system keyring has no key for '{name}'. Store one: keyring set {service} {user}")
    return key
