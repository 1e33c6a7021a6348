"""What the tests ask of fanlane on another machine."""

import json

from tests.providers.remote import image

_BODY = json.dumps({"model": "claude-haiku-4-5", "max_tokens": 10, "messages": [{"role": "user", "content": "hi"}]})
CALL = (
    """curl -fsS -o /dev/null -H "x-api-key: $ANTHROPIC_API_KEY" -H 'content-type: application/json' """
    f"-d '{_BODY}' https://api.anthropic.com/v1/messages"
)


def table(kind, options):
    """Of the provider `far`."""
    settings = {"kind": kind, **options, "image": image.NAME}
    return "[providers.far]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())


def configure(user, store, kind, options, more=""):
    """Makes the provider `far` the user's default."""
    user.configure(table(kind, options) + more, provider="far")
    user.env |= store


def states(run):
    return [(lane["state"], lane["reason"]) for lane in run["lanes"]]
