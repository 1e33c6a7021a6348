"""Words the ways forward from a refusal as an editor's actions."""

from collections.abc import Iterable, Mapping
from typing import Any

from fanlane.model.errors import NextStep
from fanlane.protocol.commands import COMMANDS
from fanlane.protocol.wire import Action, Input

_STARTS = ("fanlane.options", "fanlane.plan", "fanlane.run")
_IDS = {"allow_secrets": "secret", "reject": "mine", "check": "check-lanes", "held": "keep-key"}
_IDS_BY_FLAG = {
    "with_needs": "needs",
    "instead": "take-file",
    "both": "keep-both",
    "ours": "mine",
    "skip_conflicts": "others",
}


def as_actions(ways: Iterable[NextStep], refused: str = "", arguments: Mapping[str, Any] | None = None) -> list[Action]:
    """Leaves out what only a terminal can do. A run is never started but from its plan."""
    found = (_action(way, refused, arguments or {}) for way in ways)
    return [each for each in found if each and each.command not in _STARTS]


def _action(way: NextStep, refused: str, before: Mapping[str, Any]) -> Action | None:
    command = f"fanlane.{way.verb}" if way.verb else refused
    if command not in COMMANDS or not way.arguments.keys() <= COMMANDS[command][0].model_fields.keys():
        return None
    kept = {"folder": before.get("folder")} if way.verb else {**before, "shown": None, "dry_run": None, "key": None}
    arguments = {name: value for name, value in {**kept, **way.arguments}.items() if value is not None}
    asked = next((name for name, value in arguments.items() if value is ...), None)
    arguments.pop(asked or "", None)
    # What was to be previewed still is.
    confirm = bool(arguments.pop("dry_run", None) or (not way.verb and before.get("dry_run")))
    name = way.verb or next(iter(way.arguments))
    return Action(
        id=next((_IDS_BY_FLAG[each] for each in way.arguments if each in _IDS_BY_FLAG), _IDS.get(name, name)),
        title=way.title,
        command=command,
        arguments=arguments,
        input=Input(argument=asked, prompt=way.title, kind="secret" if asked == "key" else "line") if asked else None,
        confirm=confirm,
    )
