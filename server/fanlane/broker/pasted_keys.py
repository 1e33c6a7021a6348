"""Finds the key in what a user pasted. No message repeats any part of it."""

import base64
import re
from contextlib import suppress

from fanlane.broker.credentials import BUILT_IN, LONGEST_KEY
from fanlane.model.errors import UsageError
from fanlane.model.network import Credential

_UNSEEN = re.compile("\x1b\\[20[01]~|[\ufeff\u00ad\u200b-\u200f\u2060\u202a-\u202e]")
_QUOTES = "\"'`<>\u2018\u2019\u201c\u201d"
# As in `export OPENAI_API_KEY=`, `"apiKey": ` and `Authorization: Bearer `.
_LABEL = re.compile(
    r"""(?:(?:(?:export|set|api)\s+|\$env:)?["']?(?:[\w-]*(?:key|token)|authorization)["']?\s*[=:]\s*(?=[^=]))?"""
    r"""["']?(?:bearer\s+)?""",
    re.IGNORECASE,
)
_LOGIN_TOKEN = re.compile(r'sk-ant-(?:oat|ort|sid)|\bya29\.|"(?:access|refresh)_?token"', re.IGNORECASE)
_VENDORS = {"sk-ant-": "anthropic", "sk-proj-": "openai", "sk-svcacct-": "openai", "AIza": "google"}
_OTHER_PREFIXES = {"sk-or-": "OpenRouter", "gsk_": "Groq", "xai-": "xAI"}
_OTHER_PREFIXES |= dict.fromkeys(("ghp_", "gho_", "github_pat_"), "github")

NO_SUBSCRIPTIONS = "fanlane takes only API keys: the vendors' terms do not let it keep a subscription's login."


def pasted_key(text: str) -> str:
    text = _UNSEEN.sub("", text).strip()
    if len(text) > LONGEST_KEY:
        raise UsageError("That is too long to be a key. Paste the key alone.")
    key = _LABEL.sub("", text.strip(_QUOTES), count=1).rstrip(";,").strip().strip(_QUOTES).strip()
    if _LOGIN_TOKEN.search(text) or _is_chatgpt_token(key):
        raise UsageError(f"That is a subscription's token, and it was neither sent nor kept. {NO_SUBSCRIPTIONS}")
    if not key:
        raise UsageError("No key was given. Paste the key alone.")
    if re.search(r"\.\.\.|\*\*\*|[\u2026\u2022]", key):
        raise UsageError("That key is shortened, as a list of keys shows it. The whole is shown only when it is made.")
    if key.startswith("$"):
        raise UsageError("That is a variable's name. Paste the key itself.")
    if re.search(r"\s", key):
        raise UsageError("That has a blank or a line break in it. Paste the key alone, on one line.")
    if not (key.isascii() and key.isprintable()):
        raise UsageError("That has a character that no key has, such as an accent or a long dash. Copy the key again.")
    return key


def vendor_of(key: str) -> str | None:
    """Only where its first letters leave no doubt: many services' keys start with `sk-`."""
    return next((vendor for prefix, vendor in _VENDORS.items() if key.startswith(prefix)), None)


def check_vendor(key: str, credential: Credential) -> None:
    """One vendor must not be sent another's key. A gateway may take anyone's."""
    owner = next((name for prefix, name in (_VENDORS | _OTHER_PREFIXES).items() if key.startswith(prefix)), None)
    meant = next((each.name for each in BUILT_IN.values() if each.hosts == credential.hosts), None)
    if owner and meant and owner != meant:
        raise UsageError(f"That looks like a key for {owner}, so it was not sent to {credential.hosts[0]}.")


def _is_chatgpt_token(key: str) -> bool:
    """A gateway's key can be a JWT too, so its claims have to tell."""
    with suppress(ValueError, IndexError):
        return key.startswith("eyJ") and b"api.openai.com/auth" in base64.urlsafe_b64decode(key.split(".")[1] + "==")
    return False
