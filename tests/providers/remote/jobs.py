"""What the tests ask of fanlane on another machine."""

import json

from tests.providers.remote import image

_BODY = json.dumps({"model": "claude-haiku-4-5", "max_tokens": 10, "messages": [{"role": "user", "content": "hi"}]})
CALL = (
    """curl -fsS -o /dev/null -H "x-api-key: $ANTHROPIC_API_KEY" -H 'content-type: application/json' """
    f"-d '{_BODY}' https://api.anthropic.com/v1/messages"
)


def configure(user, store, kind, options, more=""):
    """Makes the provider `far` the user's default."""
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in {"kind": kind, **options}.items())
    user.configure(f'[providers.far]\n{table}image = "{image.NAME}"\n{more}', provider="far")
    user.env |= store


def states(run):
    return [(lane["state"], lane["reason"]) for lane in run["lanes"]]
