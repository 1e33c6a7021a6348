"""Whether text holds something like a secret. It goes by shape alone and asks no server.

detect-secrets knows the vendors' shapes. Its own scanner is not used: that has global settings, verifies keys online,
and takes quadratic time on a long line. Here its patterns only ever see short candidates.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import pairwise

_LONGEST = 4096
_DETECTORS = {
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "mailchimp": "MailchimpDetector",
    "openai": "OpenAIDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
}
_NEWER_SHAPES = (
    r"sk-ant-[a-z]+\d\d-[\w-]{32,}",  # Anthropic
    r"sk-(?:proj|svcacct|admin)-[\w-]{40,}",  # OpenAI
    r"sk-or-v1-[0-9a-f]{64}",  # OpenRouter
    r"AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{50,}",  # Google
    r"github_pat_\w{60,}",
    r"npm_[A-Za-z0-9]{36}",
    r"hf_[A-Za-z]{34}",  # Hugging Face
    r"[rs]k_live_[A-Za-z0-9]{25,}",  # Stripe
    r"xapp-\d-[\w-]{40,}",  # Slack
    r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{40,}",  # a signed JSON web token
)

_WORD = re.compile(r"(?<![\w.-])[\w.-]{20,}", re.ASCII)
# Most long words are names in code, and ruling them out first spares most hunks the import of detect-secrets.
_NAME = re.compile(r"[A-Z]*+(?:_[A-Z]*+)++|(?:[._-]*+[A-Z]{0,6}+(?:[a-z]{2,}+|[a-z]_))++[._-]*+")
# Keys that are more than one word, each with a text that is quick to rule out.
_PHRASES = (
    ("AccountKey=", re.compile(r"AccountKey=[A-Za-z0-9+/=]{88}")),
    ("hooks.slack.com", re.compile(r"https://hooks\.slack\.com/services/[\w/]+")),
    (":AA", re.compile(r"\d{8,10}:AA[\w-]{33}")),
)
# Matched against lower-cased text, which is several times quicker than ignoring case.
_ASSIGNMENT = re.compile(
    r"""(?:secret|passw(?:or)?d|token|(?:api|access|secret|private|auth)[_-]?key)["']?\]?[ \t]{0,40}"""
    r"""(?::[ ]?str[ ]?=|:=|=>|[:=])[ \t]{0,40}+"""
    r"""(?:b?["'`]([^\s"'`]{16,256}+)["'`]|([\w+/=-]{16,256}+)[ \t\r]{0,40}+$)""",
    re.ASCII | re.MULTILINE,
)
_URL_PASSWORD = re.compile(r"://[^\s:/@]{0,256}:([^\s:/@]{10,256})@")
_KEY_HEADER = re.compile(r"BEGIN (?:[A-Z0-9]{2,9} ){0,2}PRIVATE KEY(?: BLOCK)? ?-{4,5}|PuTTY-User-Key-File-\d: [\w-]+")
_KEY_BODY = re.compile(r"""(?:\\[rn]|[\s"'`+,#*\\])*(?:[A-Za-z0-9+/]{40}|Proc-Type:|Version:|Comment:|Encryption:)""")
_LINE_END_ONLY = re.compile(r"[ \t\r]*(?:\Z|\n(?!\s*(?:[.…<\[({$*]|-----END|[Xx]{3}|[Yy][Oo][Uu][Rr]|\w+\.\.\.)))")
MADE_UP = re.compile(
    r"example|placeholder|sample|dummy|redacted|changeme|your[_-]|[_-]here|fake[_-]|xxxxx|00000000"
    r"|django-insecure-|1234567|abcdefg|\.\.\.|\$\{|\{\{|%\(|<\w+>",
    re.IGNORECASE,
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LOCK_FILE = re.compile(r"(?:\.lock|[.-]lock\.(?:json|ya?ml)|shrinkwrap\.json|go\.sum)\Z")
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def has_secret(path: str, written: str) -> bool:
    # In a string literal, the `n` of an escaped newline would hide the start of a key.
    text = written.replace("\\n", " \\n ") if "\\n" in written else written
    return (
        _has_private_key(written)
        or any(_is_vendor_key(candidate) for candidate in set(_candidates(text)))
        or any(_is_random(match[1]) for match in _URL_PASSWORD.finditer(text))
        # A lock file pairs hashes with package names, which may well end in "token".
        or (not _LOCK_FILE.search(path) and any(map(_is_random, set(_assigned_values(text)))))
    )


def _has_private_key(text: str) -> bool:
    """A header counts before key material or on a line of its own, but not as a constant in a parser."""
    if "PRIVATE KEY" not in text and "PuTTY" not in text:
        return False
    for header in _KEY_HEADER.finditer(text):
        before, after = text[max(header.start() - 80, 0) : header.start()], text[header.end() : header.end() + 200]
        if _KEY_BODY.match(after) or (not before.rpartition("\n")[2].strip("- \t") and _LINE_END_ONLY.match(after)):
            return True
    return False


def _candidates(text: str) -> Iterator[str]:
    for word in _WORD.finditer(text):
        # In base64, such as an inlined image, anything follows a plus sign sooner or later.
        if text[word.end() : word.end() + 1] != "+" and not _NAME.fullmatch(word[0]):
            yield word[0][:_LONGEST].strip(".-")
    for hint, phrase in _PHRASES:
        if hint in text:
            yield from (match[0][:_LONGEST] for match in phrase.finditer(text))


def _is_vendor_key(candidate: str) -> bool:
    match = _vendor_shapes().match(candidate)
    if not match or MADE_UP.search(candidate) or len(set(match[0])) < 10:
        return False
    # An AWS key id is short enough to be the start of a longer word by chance.
    return len(match[0]) > 24 or match.end() == len(candidate)


@cache
def _vendor_shapes() -> re.Pattern[str]:
    shapes = list(_NEWER_SHAPES)
    for module, name in _DETECTORS.items():
        for pattern in getattr(import_module(f"detect_secrets.plugins.{module}"), name).denylist:
            flags = "i" * bool(pattern.flags & re.IGNORECASE) + "x" * bool(pattern.flags & re.VERBOSE)
            shapes.append(f"(?{flags}:{pattern.pattern})")
    return re.compile("|".join(shapes), re.ASCII)


def _assigned_values(text: str) -> Iterator[str]:
    lowered = text.lower()
    if len(lowered) != len(text):
        lowered = text.translate(_ASCII_LOWER)
    for match in _ASSIGNMENT.finditer(lowered):
        yield text[slice(*match.span(match.lastindex or 0))]


def _is_random(value: str) -> bool:
    """Whether it switches between capitals, small letters and digits more often than names and phrases do."""
    if not value.isascii() or MADE_UP.search(value) or _UUID.fullmatch(value) or value.startswith(("$", "sha", "http")):
        return False
    kinds = ["9" if each.isdigit() else "A" if each.isupper() else "a" if each.islower() else "" for each in value]
    switches = sum(bool(a and b) and a != b and a + b != "Aa" for a, b in pairwise(kinds))
    return "9" in kinds and len(set(value)) >= 9 and switches >= len(value) * 0.28
