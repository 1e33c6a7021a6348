"""A check that cannot run on the base: what to tell the user, and the one step that mends it."""

import shlex
from typing import Any

from fanlane.model.run import Trouble
from fanlane.protocol.actions import action
from fanlane.protocol.wire import Action, Input

_SETTINGS = {
    "check": "set `check`",
    "include": "add it to `include`",
    "allow_host": "add it to `allow` under [network]",
    "allow_port": "add it to `ports` under [network]",
    "time_limit": "raise `time_limit`",
    "memory": "raise `memory`",
}


def before_run(trouble: Trouble) -> str:
    setting = f"{_SETTINGS[trouble.option]} in fanlane.toml" if trouble.option else ""
    return f"{_cause(trouble)} To mend that, {f'run `{trouble.install}`' if trouble.install else setting}."


def in_run(trouble: Trouble, run: str) -> str:
    again = f"fanlane check {run} --lanes"
    if trouble.install:
        return f"{_cause(trouble)} No lane's work is lost. Run: {trouble.install} && {again}"
    value = shlex.quote(trouble.value) if trouble.value else "COMMAND"
    return f"{_cause(trouble)} No lane's work is lost. Run: {again} --{str(trouble.option).replace('_', '-')} {value}"


def remedy(trouble: Trouble, run: str) -> Action:
    if trouble.install:
        return action("check-lanes", "Check the lanes again", "check", run=run, lanes=True)
    if not trouble.value:
        ask = Input(argument="check", prompt="The test command", kind="line")
        return action("check-lanes", "Check the lanes with another command", "check", ask, run=run, lanes=True)
    given: dict[str, dict[str, Any]] = {
        "include": {"include": [trouble.value]},
        "allow_host": {"allow_hosts": [trouble.value]},
        "allow_port": {"allow_ports": [trouble.value]},
    }
    option = str(trouble.option)
    title = f"Check the lanes again with {'port ' * (option == 'allow_port')}{trouble.value}"
    arguments = given.get(option, {option: trouble.value})
    return action("check-lanes", title, "check", None, confirm=False, run=run, lanes=True, **arguments)


def _cause(trouble: Trouble) -> str:
    return f"The tests cannot run on your project as it is: {trouble.cause.rstrip('.')}."
