"""A check that cannot run on the base: what to tell the user, and the one step that mends it."""

from fanlane.model.errors import NextStep, instead
from fanlane.model.run import BaseFailure

_LISTS = {"include": "include", "allow_host": "allow_hosts", "allow_port": "allow_ports"}
_SETTINGS = {
    "check": "set `check`",
    "setup": "have `setup` install the dependencies",
    "include": "add it to `include`",
    "allow_host": "add it to `allow` under [network]",
    "allow_port": "add it to `ports` under [network]",
    "time_limit": "raise `time_limit`",
    "memory": "raise `memory`",
}


def before_run(trouble: BaseFailure) -> str:
    return f"{_cause(trouble)} To mend that, {_step(trouble)}."


def in_run(trouble: BaseFailure, run: str) -> str:
    mend = f"To mend that, {_step(trouble)}, then check the lanes of run {run} again."
    return f"{_cause(trouble)} No lane's work is lost. {mend}"


def remedy(trouble: BaseFailure, run: str) -> NextStep:
    if trouble.install or trouble.option == "setup":
        return instead("Check the lanes again", "check", run=run, lanes=True)
    if not trouble.value:
        return instead("Check the lanes with another command", "check", run=run, lanes=True, check=...)
    option = str(trouble.option)
    given = {_LISTS[option]: [trouble.value]} if option in _LISTS else {option: trouble.value}
    title = f"Check the lanes again with {'port ' * (option == 'allow_port')}{trouble.value}"
    return instead(title, "check", run=run, lanes=True, **given)


def _cause(trouble: BaseFailure) -> str:
    return f"The tests cannot run on your project as it is: {trouble.cause.rstrip('.')}."


def _step(trouble: BaseFailure) -> str:
    return f"run `{trouble.install}`" if trouble.install else f"{_SETTINGS[str(trouble.option)]} in fanlane.toml"
