"""`login`: takes an API key, tries it and keeps it."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from fanlane.cli.arguments import here
from fanlane.cli.asking import at_a_terminal, choose, masked
from fanlane.cli.output import grid, note, say_reply, say_table
from fanlane.model.errors import UsageError, instead

if TYPE_CHECKING:
    from fanlane.service.admin.keys import Account
    from fanlane.service.context import Context

_MOST_BYTES = 1 << 16


def login(
    # A list, since the parser would repeat an extra argument, and that is most likely a key.
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME", help="One credential, such as anthropic, or an agent.", show_default=False),
    ] = None,
    file: Annotated[
        bool, typer.Option("--file", help="Keep it in a file that only you can read, not in the keyring.")
    ] = False,
    untried: Annotated[bool, typer.Option("--untried", help="Keep it without trying it.")] = False,
    show: Annotated[bool, typer.Option("--show", help="List where each key comes from, and where it goes.")] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Remove the stored key.")] = False,
) -> None:
    """Take an API key, typed or piped in, try it, and keep it in the system keyring.

    Example: fanlane login anthropic
    """
    from fanlane.broker.pasted_keys import pasted_key, vendor_of
    from fanlane.service.admin import keys
    from fanlane.views import first_run as views

    name = words[0] if words else None
    if words and words[1:]:
        raise UsageError("Give only a name. A key is asked for, or piped in: your shell's history would keep it here.")
    context = here()
    if show:
        accounts = keys.accounts(context)
        say_table(grid(views.KEY_COLUMNS, views.key_rows(accounts, keys.unused(context, accounts))))
    elif forget:
        if name is None:
            raise UsageError("Name the key to forget.", instead("See which there are", "login", show=True))
        say_reply(views.forgotten(keys.forget(context, name)))
    elif at_a_terminal():
        accounts = (
            [keys.account_named(context, name)] if name else [each for each in keys.accounts(context) if each.is_common]
        )
        offered = {views.login(each, None).title: each for each in accounts if each.takes_login}
        if account := offered.popitem()[1] if name else choose(offered):
            ask_and_keep(context, account, file=file, untried=untried)
    else:
        named, text = name and keys.account_named(context, name), _piped()
        if not (name := name or vendor_of(pasted_key(text))):
            raise UsageError("The key does not tell whose it is.", instead("Name its credential", "login", name=...))
        entered = keys.enter(context, named or keys.account_named(context, name), text, untried=untried)
        say_reply(views.kept(entered, *keys.keep(context, entered, in_file=file)))


def ask_and_keep(context: "Context", account: "Account", *, file: bool = False, untried: bool = False) -> None:
    from fanlane.service.admin import keys
    from fanlane.views import first_run as views

    def agreed(refusal: keys.NotKept) -> keys.Entered:
        note(str(refusal))
        if not typer.confirm(f"{refusal.ways[0].title}?", default=refusal.wants_file, err=True):
            raise UsageError("The key was not kept.", instead("Enter another", "login", name=account.name))
        return refusal.entered

    text = masked(views.key_prompt(account))
    try:
        entered = keys.enter(context, account, text, untried=untried)
    except keys.NotKept as refusal:
        entered = agreed(refusal)
    try:
        stored = keys.keep(context, entered, in_file=file)
    except keys.NotKept as refusal:
        stored = keys.keep(context, agreed(refusal), in_file=True)
    say_reply(views.kept(entered, *stored))


def _piped() -> str:
    data = sys.stdin.buffer.read(_MOST_BYTES) if sys.stdin else b""
    # PowerShell and Notepad write UTF-16.
    return data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8", errors="replace")
