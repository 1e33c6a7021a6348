"""`fanlane.login`. A key comes in once, and no reply or error holds it."""

import asyncio

from fanlane.lsp.commands.call import Call, in_terminal
from fanlane.lsp.steps import with_progress
from fanlane.model.errors import UsageError, again, instead
from fanlane.model.progress import Report
from fanlane.protocol import commands, wire
from fanlane.service.admin import keys
from fanlane.views import first_run as views
from fanlane.views import markdown
from fanlane.views.actions import action


async def login(call: Call, params: commands.LoginParams) -> wire.Reply:
    if not (call.client.can.plugin or params.key or params.held or params.show or params.forget):
        return in_terminal("login", *filter(None, [params.name]))  # LSP itself has no masked box.
    if params.name is None or params.show:
        return await asyncio.to_thread(_choices, call, params)
    if params.forget:
        return views.forgotten(await asyncio.to_thread(keys.forget, call.context, params.name))
    account = await asyncio.to_thread(keys.account_named, call.context, params.name)
    if params.key is None and params.held is None:
        return wire.Reply(actions=[views.login(account, params.folder)], is_choice=True)
    anew = instead("Enter a key", "login", name=account.name, address=account.address, key=...)
    if params.address not in (None, account.address):
        raise UsageError(f"The key was not sent: calls of '{account.name}' now go to {account.address}.", anew)
    try:
        entered = await _entered(call, params, account)
        return views.kept(entered, *await asyncio.to_thread(keys.keep, call.context, entered, in_file=params.file))
    except UsageError as error:
        raise UsageError(str(error), anew) from None
    except keys.NotKept as refusal:
        call.window.entered[account.name] = refusal.entered
        (way,), held = refusal.ways, refusal.entered.token
        if not refusal.wants_file:
            refusal.ways = (anew, again(way.title, held=held))
            raise
        # Nothing has gone wrong, so it is no error.
        named = {"name": account.name, "held": held} | ({"folder": params.folder} if params.folder else {})
        keep = action("keep-in-file", way.title, "login", None, confirm=False, file=True, **named)
        return wire.Reply(message=str(refusal), actions=[keep])


async def _entered(call: Call, params: commands.LoginParams, account: keys.Account) -> keys.Entered:
    held = call.window.entered.pop(account.name, None)
    if params.key is None:
        if held is None or held.token != params.held:
            raise UsageError("That key is no longer at hand.")
        return held

    def enter(report: Report) -> keys.Entered:
        entered = keys.enter(call.context, account, params.key or "")
        report("Keeping the key", None)
        return entered

    return await with_progress(call.client, f"Trying the key at {account.address}", enter)


def _choices(call: Call, params: commands.LoginParams) -> wire.Reply:
    accounts, stored = keys.accounts(call.context), keys.stored_names(call.context)
    rows = views.key_rows(accounts, keys.unused(call.context, accounts))
    if params.show:
        return wire.Reply(document=markdown.page("Keys", markdown.table(views.KEY_COLUMNS, rows)))
    logins = [views.login(each, params.folder) for each in accounts if each.takes_login and each.is_common]
    rare = [views.login(each, params.folder) for each in accounts if not each.is_common]
    show = action("keys", "Show where the keys come from", "login", show=True)
    return wire.Reply(
        message="API keys",
        lines=[f"{name}, for {address}: {source}" for name, _, address, source in rows],
        actions=[*logins, *map(views.forget, stored), show, *rare],
        is_choice=True,
    )
