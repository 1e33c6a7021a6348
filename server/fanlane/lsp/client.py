"""The editor at the other end: what it can do, boiled down once, and the ways of telling it things."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from fanlane.lsp.documents import Documents
from fanlane.lsp.transport import Protocol
from fanlane.lsp.uris import uri_through
from fanlane.protocol.commands import NOTIFICATIONS
from fanlane.protocol.wire import Wire

SOURCE = "fanlane"
_METHODS = {model: method for method, model in NOTIFICATIONS.items()}


@dataclass(frozen=True)
class Abilities:
    plugin: bool
    """It draws runs and hunks itself, from the `fanlane/*` notifications."""
    hunk_changes: bool
    """It takes a file's hunks as changes to the last list, and has no use for them as diagnostics."""
    holds_lines: bool
    """Its buffers are lists of lines, as Vim's are, so an edit cannot change how a file ends."""
    progress: bool
    shows_documents: bool
    refreshes_lenses: bool
    versioned_edits: bool
    renames: bool
    encoding: str

    @classmethod
    def of(cls, params: types.InitializeParams, encoding: str) -> Self:
        options, name = params.initialization_options, params.client_info.name.lower() if params.client_info else ""
        window = params.capabilities.window or types.WindowClientCapabilities()
        workspace = params.capabilities.workspace or types.WorkspaceClientCapabilities()
        edits = workspace.workspace_edit or types.WorkspaceEditClientCapabilities()
        renames = types.ResourceOperationKind.Rename in (edits.resource_operations or ())
        plugin = isinstance(options, dict) and options.get("plugin") is True
        return cls(
            plugin=plugin,
            hunk_changes=plugin and isinstance(options, dict) and options.get("hunkChanges") is True,
            holds_lines="vim" in name,
            progress=bool(window.work_done_progress),
            shows_documents=bool(window.show_document and window.show_document.support),
            refreshes_lenses=bool(workspace.code_lens and workspace.code_lens.refresh_support),
            # Neovim takes versioned edits, and says so only by naming the operations that come with them.
            versioned_edits=bool(edits.document_changes or edits.resource_operations),
            renames=renames,
            encoding=encoding,
        )

    @property
    def sends_ranges(self) -> bool:
        """Whether it is asked for only the changed ranges of a text. One wrong range would spoil all later versions.

        Vim and Emacs do not end a line at a lone CR as LSP does, and Vim sends no range for a new 'fileformat'.
        """
        return self.plugin and not self.holds_lines and self.encoding == "utf-16"

    def width(self, text: str) -> int:
        """In the units in which this client counts columns."""
        unit = {"utf-8": 1, "utf-16": 2, "utf-32": 4}[self.encoding]
        return len(text.encode(self.encoding + "-le" * (unit > 1), errors="replace")) // unit


class Client:
    def __init__(self, server: LanguageServer, can: Abilities, documents: Documents) -> None:
        self.server, self.can, self.documents = server, can, documents
        self._diagnostics: dict[Path, dict[str, list[types.Diagnostic]]] = defaultdict(dict)
        self._published: dict[Path, str] = {}

    @property
    def folder_uris(self) -> list[str]:
        workspace = self.server.workspace
        return list(workspace.folders) or list(filter(None, [workspace.root_uri]))

    def uri(self, path: Path) -> str:
        document = self.documents.by_path.get(path)
        return document.uri if document else uri_through(self.folder_uris, path)

    def notify(self, message: Wire) -> None:
        if self.can.plugin:
            assert isinstance(self.server.protocol, Protocol)
            self.server.protocol.notify_plainly(_METHODS[type(message)], message.model_dump())

    def say(self, message: str, level: types.MessageType = types.MessageType.Info) -> None:
        self.server.window_show_message(types.ShowMessageParams(type=level, message=message))

    def show(self, path: Path, *, line: int = 0, focus: bool = True) -> None:
        if self.can.shows_documents:
            place = types.Position(line=line, character=0)
            selection = types.Range(start=place, end=place)
            params = types.ShowDocumentParams(uri=self.uri(path), take_focus=focus, selection=selection)
            self.server.window_show_document(params)

    def refresh_lenses(self) -> None:
        if self.can.refreshes_lenses:
            self.server.workspace_code_lens_refresh(None)

    def diagnose(
        self, path: Path, topic: str, diagnostics: list[types.Diagnostic], *, again: bool = False, uri: str = ""
    ) -> None:
        """Replaces a file's diagnostics on one topic, and leaves those on the others."""
        topics = self._diagnostics[path]
        if diagnostics != topics.get(topic, []) or (again and diagnostics):
            topics[topic] = diagnostics
            uri = uri or self.uri(path)
            if self._published.setdefault(path, uri) != uri:
                self._publish(self._published[path], [])
                self._published[path] = uri
            self._publish(uri, [each for group in topics.values() for each in group])
        if not any(topics.values()):
            del self._diagnostics[path]
            self._published.pop(path, None)

    def _publish(self, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        params = types.PublishDiagnosticsParams(uri=uri, diagnostics=diagnostics)
        self.server.text_document_publish_diagnostics(params)


def span(first: int, last: int | None = None, width: int = 0) -> types.Range:
    """From the start of one line to a column of another."""
    end = types.Position(line=first if last is None else last, character=width)
    return types.Range(start=types.Position(line=first, character=0), end=end)
