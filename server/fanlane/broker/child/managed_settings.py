"""The settings that a company keeps for Claude Code at its vendor. A lane gets them without their secrets."""

import json

from fanlane.broker.child.meter import as_object, parse
from fanlane.model.agent_settings import managed_for_lane

PATH = "/api/claude_code/settings"


class ManagedSettingsFilter:
    def __init__(self) -> None:
        self._body = b""

    def __call__(self, data: bytes, last: bool) -> bytes:
        self._body += data
        if not last:
            return b""
        reply = as_object(parse(self._body))
        settings = as_object(reply.get("settings"))
        if (kept := managed_for_lane(settings)) == settings:
            return self._body
        text = json.dumps(reply | {"settings": kept}, separators=(",", ":"), ensure_ascii=False)
        # The reply's length has been sent already.
        return text.encode(errors="replace").ljust(len(self._body))[: len(self._body)]
