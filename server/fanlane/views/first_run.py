"""The steps to a first run, and the user's keys."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fanlane.agents.catalogue import TITLES
from fanlane.model.text import one_line, printable, shown_path
from fanlane.protocol import wire
from fanlane.views.actions import action
from fanlane.views.next_steps import as_actions

if TYPE_CHECKING:
    from fanlane.broker.stored_keys import StoredKey
    from fanlane.service.admin.first_run import FirstRun
    from fanlane.service.admin.keys import Account, Entered
    from fanlane.service.start.agents import Availability


def setup_view(found: "FirstRun", folder: str | None = None) -> wire.Setup:
    steps = [
        wire.SetupStep(
            id=step.id,
            title=step.title,
            done=step.done,
            detail=printable(step.detail),
            actions=[*as_actions(step.ways, "", {"folder": folder}), *(login(each, folder) for each in step.accounts)],
        )
        for step in found.steps
    ]
    return wire.Setup(ready=found.ready, steps=steps)


def install_choices(agents: Sequence["Availability"], folder: str | None) -> wire.Reply:
    where = {"folder": folder} if folder else {}
    actions = [
        action(
            "install",
            f"{'Install' if each.is_absent else 'Update'} {title}",
            "install",
            None,
            confirm=False,
            agent=each.name,
            **where,
        )
        for each in sorted(agents, key=lambda each: not each.is_absent)
        if (title := TITLES.get(each.name))
    ]
    title = "Install the browser's packages"
    actions.append(action("install", title, "install", None, confirm=False, agent="browser", **where))
    return wire.Reply(message="Install an agent", actions=actions, is_choice=True)


def key_prompt(account: "Account") -> str:
    return f"API key for {account.address}" + (f" (make one at {account.console})" if account.console else "")


def login(account: "Account", folder: str | None) -> wire.Action:
    title = f"{'Replace the' if account.source else 'Give a'} key for {account.address}"
    title += f" ({', '.join(account.agents) or account.name})"
    ask = wire.Input(argument="key", prompt=key_prompt(account), kind="secret")
    named = {"name": account.name, "address": account.address} | ({"folder": folder} if folder else {})
    return action("login", title, "login", ask, confirm=False, **named)


def forget(name: str) -> wire.Action:
    return action("forget-key", f"Forget the stored key for {name}", "login", name=name, forget=True)


def key_rows(accounts: Sequence["Account"], unused: Sequence["StoredKey"]) -> list[tuple[str, str, str, str]]:
    """Under `KEY_COLUMNS`."""
    shown = (each for each in accounts if each.is_common)
    rows = [(each.name, ", ".join(each.agents), each.address, each.source or "none yet") for each in shown]
    for each in unused:
        hosts = ", ".join(origin.removeprefix("https://") for origin in each.origins)
        rows.append((one_line(each.name), "", one_line(hosts), f"{each.place}, unused: its calls now go elsewhere"))
    return rows


KEY_COLUMNS = ("Credential", "Pays for", "Goes only to", "Key")


def kept(entered: "Entered", stored: "StoredKey", variable: str | None) -> wire.Reply:
    address = entered.account.address
    place = stored.place if stored.key is None else f"{shown_path(str(stored.record))}, which only you can read"
    lines = [f"Nothing shows yet that it works: {entered.untried}."] * bool(entered.untried)
    lines += [f"${variable} is set here, and is used in its place until you unset it."] * bool(variable)
    works = f"The key for {address}" if entered.untried else f"{address} took the key. It"
    return wire.Reply(message=f"{works} is kept in {place}, and goes to no other host.", lines=lines)


def forgotten(found: Sequence[tuple["StoredKey", bool]]) -> wire.Reply:
    left = [
        f"The keyring did not answer. Remove its entry yourself: service fanlane, user '{one_line(each.account)}'."
        for each, is_gone in found
        if not is_gone
    ]
    return wire.Reply(message=f"Forgot the key for '{found[0][0].name}'. It is still valid at its vendor.", lines=left)
