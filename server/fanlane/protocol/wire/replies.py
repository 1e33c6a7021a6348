"""What comes of a command, and what the user can do next."""

from typing import Any, Literal

from fanlane.protocol.wire.base import Wire
from fanlane.service.start.request import Choice


class Input(Wire):
    argument: str
    """The name under which the user's answer is added to the action's arguments."""
    prompt: str
    kind: Literal["line", "text", "choice", "file", "secret", "message", "lanes"]
    """`text` may have several lines. `file` is an absolute path. `secret` is masked, and kept in no history.

    `message` is text for an agent: it completes paths after `@`, and the action also takes `attachments`.
    `lanes` is a list of some of `options`.
    """
    options: list[str] = []
    value: str = ""
    """What the box holds at first."""
    may_be_empty: bool = False


class Action(Wire):
    """Something that the user can do. An editor offers it without knowing what it means."""

    id: str
    """Stable, so that a key or a button can be bound to it."""
    title: str
    command: str
    arguments: dict[str, Any]
    input: Input | None = None
    confirm: bool = False
    """Run it with `dry_run` first, show that reply, and go on with its `shown` only if the user agrees."""


class Source(Wire):
    revision: int
    """That of the run when the document was made."""
    action: Action
    """Its reply has the document as it is now."""


class TextLink(Wire):
    """A part of a document's text that names one of the user's files. All count from 0, and columns in code points."""

    row: int
    start: int
    end: int
    uri: str
    line: int | None


class Document(Wire):
    title: str
    language: Literal["diff", "markdown", "text"]
    text: str
    run: str | None = None
    """The run that it is about."""
    source: Source | None = None
    """Given if the text can change with the run's `revision`."""
    links: list[TextLink] = []
    live: bool = False
    """It is the diff of a lane at work, which cannot be accepted."""


class Draft(Wire):
    """What the form for a new run holds at first."""

    task: str
    choice: Choice
    attach: list[str] = []
    more: dict[str, Any] = {}
    """Arguments that the form has no field for. Add them to those of `fanlane.plan` and `fanlane.run`."""
    folder: str | None = None
    """The URI to give as `folder`."""


class Page(Wire):
    """One of fanlane's own pages, to be shown in a panel or in the user's browser."""

    title: str
    url: str
    """On this machine's loopback. It holds a token, so keep it out of logs."""
    launch_url: str
    """Leads there once, within two minutes. Start a browser with this, as others can read its command line."""


class Reply(Wire):
    """What came of a command. An editor shows each part that is there."""

    message: str = ""
    lines: list[str] = []
    """Detail below the message. For a dry run, exactly what would be written."""
    document: Document | None = None
    """To be shown read-only."""
    file: str | None = None
    """The URI of a file to open read-only, and to follow as it grows."""
    terminal: list[str] | None = None
    """A program and its arguments, to run in a terminal with no shell between."""
    actions: list[Action] = []
    """What the user may want next."""
    is_choice: bool = False
    """The actions are what was asked for. A plugin lists them to pick from, in place of `lines`."""
    shown: str | None = None
    """After a dry run. Add it to the arguments once the user agrees, so that what is done is what they saw."""
    go_to: str | None = None
    """The hunk to show next, such as one that is now needed, or open again."""
    folder: str | None = None
    """The URI of another project, to be opened. The demo's is one."""
    draft: Draft | None = None
    """Open the form for a new run with this in it."""
    page: Page | None = None


class Refusal(Wire):
    """The `data` of a failed command's error."""

    actions: list[Action]
    """The ways forward, such as taking the lane's side of a conflict."""


class Menu(Wire):
    actions: list[Action]
    title: str = ""
    """Names the run or the lane, for the picker."""


class Attention(Wire):
    """Sent once, when a lane blocks, fails or is denied a host, when the check cannot run, and when lanes finish."""

    run: str
    lane: str | None
    level: Literal["info", "warning", "error"]
    message: str
    actions: list[Action]


class Written(Wire):
    """fanlane has changed these files on disk. Reload their unmodified buffers."""

    uris: list[str]
