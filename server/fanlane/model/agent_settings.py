"""What of an agent's settings may enter a lane, whether they come from a file or from its vendor."""

import re
from collections.abc import Callable
from typing import Any

SECRET_NAME = re.compile(r"KEY|TOKEN(?!S)|SECRET|PASS|CREDENTIAL|AUTH|COOKIE|(^|_)PAT$", re.IGNORECASE)
SECRET_TEXT = re.compile(
    rb"-----BEGIN [A-Z ]*PRIVATE KEY"
    rb"|\b(sk-[\w-]{32}|gh[pousr]_\w{30}|github_pat_\w{30}|AIza[\w-]{35}|xox[bp]-[\w-]{20})"
)
_LOGIN = re.compile(r"\b(bearer|basic) [\w+/.=-]{16}|://[^/\s:]+:[^/\s]+@|(key|token|secret|password)=[\w-]{8}", re.I)
_SECRET_SETTING = re.compile(r"[\w-]*(key|token|secret|password|credential|auth(?!or)|cookie|header)[\w-]*", re.I)


def is_switch(name: str, value: str) -> bool:
    """Only a number or a truth value is surely no secret. One that picks another vendor would find no key."""
    is_plain = re.fullmatch(r"\d{1,7}|true|false", value, re.IGNORECASE) is not None
    return is_plain and not SECRET_NAME.search(name) and "_USE_" not in name and "TELEMETRY" not in name


def managed_for_lane(settings: dict[str, Any], is_secret: Callable[[str], bool] = lambda _: False) -> dict[str, Any]:
    """A company's rules must hold in a lane, those of a later version too. So this names what stays out."""

    def may_enter(value: object) -> bool:
        if not isinstance(value, str):
            return True
        return not (_LOGIN.search(value) or SECRET_TEXT.search(value.encode(errors="replace")) or is_secret(value))

    def kept(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [kept(name, each) for each in value if may_enter(_command(each))]
        # In a pattern of Codex's rules, a "token" is a word of a command.
        if not isinstance(value, dict) or (name == "pattern" and may_enter(str(value))):
            return value
        pairs = ((inner, each) for inner, each in value.items() if may_enter(inner) and may_enter(each))
        if name in ("env", "set"):
            return {inner: each for inner, each in pairs if inner.endswith("_MODEL") or is_switch(inner, str(each))}
        return {inner: kept(inner, each) for inner, each in pairs if not _is_for_secret(inner, each)}

    result: dict[str, Any] = kept("", settings)
    if isinstance(sandbox := result.get("sandbox"), dict):
        # Claude Code's. That depends on the lane's provider, and the authority card reports it.
        sandbox.pop("enabled", None)
    return result


def _command(entry: object) -> object:
    """A hook that lost only its command would make all the settings invalid."""
    return entry.get("command") or entry.get("url") if isinstance(entry, dict) else entry


def _is_for_secret(name: str, value: object) -> bool:
    holds_text = isinstance(value, str) or (isinstance(value, dict) and "header" in name.lower())
    return holds_text and _SECRET_SETTING.fullmatch(name) is not None
