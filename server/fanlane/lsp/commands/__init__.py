"""What each command does. Their arguments and results are in `fanlane.protocol.commands`."""

from collections.abc import Awaitable, Callable
from typing import Any

from fanlane.lsp.commands import adjusting, changes, deciding, history, inspecting, lanes, reviewing, starting
from fanlane.lsp.commands.call import Call
from fanlane.protocol.wire import Wire

HANDLERS: dict[str, Callable[[Call, Any], Awaitable[Wire]]] = {
    "fanlane.options": starting.options,
    "fanlane.plan": starting.plan,
    "fanlane.run": starting.run,
    "fanlane.paths": starting.paths,
    "fanlane.import": starting.import_,
    "fanlane.trust": starting.trust,
    "fanlane.agents": starting.agents,
    "fanlane.install": starting.install,
    "fanlane.doctor": starting.doctor,
    "fanlane.image": starting.image,
    "fanlane.review": reviewing.review,
    "fanlane.accept": deciding.accept,
    "fanlane.adjust": adjusting.adjust,
    "fanlane.hunk": adjusting.hunk,
    "fanlane.undoDecision": adjusting.undo_decision,
    "fanlane.reject": deciding.reject,
    "fanlane.restore": deciding.restore,
    "fanlane.undo": deciding.undo,
    "fanlane.check": deciding.check,
    "fanlane.confirm": deciding.confirm,
    "fanlane.cancel": lanes.cancel,
    "fanlane.discard": lanes.discard,
    "fanlane.gc": lanes.gc,
    "fanlane.answer": lanes.answer,
    "fanlane.allow": lanes.allow,
    "fanlane.followUp": lanes.follow_up,
    "fanlane.fork": lanes.fork,
    "fanlane.shell": lanes.shell,
    "fanlane.branch": lanes.branch,
    "fanlane.export": lanes.export,
    "fanlane.runs": history.runs,
    "fanlane.open": history.open_,
    "fanlane.again": history.again,
    "fanlane.status": inspecting.status,
    "fanlane.actions": reviewing.actions,
    "fanlane.inspect": inspecting.inspect,
    "fanlane.changes": changes.changes,
    "fanlane.content": inspecting.content,
    "fanlane.diff": reviewing.diff,
    "fanlane.log": inspecting.log,
    "fanlane.authority": inspecting.authority,
    "fanlane.compare": inspecting.compare,
    "fanlane.stats": inspecting.stats,
}
