"""An editor for protocol tests: pytest-lsp's client, with buffers, talking to the real server process."""

import asyncio
import contextlib
import re
import time
from collections import defaultdict

import psutil
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from fanlane.protocol.commands import NOTIFICATIONS

__all__ = ["Editor", "JsonRpcException", "plain", "until"]


async def until(condition, what="the condition", seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not within {seconds} s: {what}"
        await asyncio.sleep(0.02)
    return value


def hanging(editor):
    """The `sleep` of each check or setup that this window runs."""
    with contextlib.suppress(psutil.NoSuchProcess):
        return [each for each in psutil.Process(editor.process.pid).children(recursive=True) if each.name() == "sleep"]


def plain(value):
    """pygls hands over an untyped object as a named tuple."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    return [plain(each) for each in value] if isinstance(value, list) else value


def position_after(text):
    lines = re.split(r"\r\n|\r|\n", text)
    return types.Position(line=len(lines) - 1, character=len(lines[-1].encode("utf-16-le", "surrogatepass")) // 2)


def change_between(old, new):
    """From the first difference to the end. No position lies between a CR and its LF."""
    differing = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    same = old[: next(differing, min(len(old), len(new)))].removesuffix("\r")
    place = types.Range(start=position_after(same), end=position_after(old))
    return types.TextDocumentContentChangePartial(range=place, text=new[len(same) :])


class Editor:
    def __init__(self, user):
        self.user, self.client = user, pytest_lsp.make_test_lsp_client()
        self.project = user.project
        self.texts, self.versions, self.edits, self.heard = {}, {}, [], defaultdict(list)
        self.before_edit = None
        """Called as a workspace edit arrives, to race it."""
        self.answer, self.confirms = "Go ahead", True
        # lsprotocol takes a code action that has a command for a bare command.
        converter = self.client.protocol._converter
        converter.register_structure_hook(
            types.Command | types.CodeAction, lambda value, _: converter.structure(value, types.CodeAction)
        )
        self.client.feature(types.WORKSPACE_APPLY_EDIT)(lambda params: self._apply(params.edit))
        self.client.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda params: None)
        self.client.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)(lambda params: self._reply(params))
        for method in NOTIFICATIONS:
            self.client.feature(method)(self._listener(method))

    def _listener(self, method):
        return lambda params: self.heard[method].append(plain(params))

    def _reply(self, params):
        self.heard["question"].append(params.message)
        return types.MessageActionItem(title=self.answer)

    async def start(self, plugin=False, folders=None, **options):
        await self.client.start_io(self.user.program, "lsp", env=self.user.env, cwd=self.user.home)
        capabilities = pytest_lsp.client_capabilities("visual-studio-code")
        started = await self.client.initialize_session(
            types.InitializeParams(
                capabilities=capabilities,
                initialization_options={"plugin": plugin, **options},
                workspace_folders=[
                    types.WorkspaceFolder(uri=folder.as_uri(), name=folder.name)
                    for folder in folders or [self.user.project]
                ],
            )
        )
        self.sends_ranges = started.capabilities.text_document_sync.change == types.TextDocumentSyncKind.Incremental
        return self

    async def stop(self):
        if self.process.returncode is None:
            await self.client.shutdown_session()
        with contextlib.suppress(Exception):
            await self.client.stop()

    @property
    def process(self):
        return self.client._server

    def uri(self, name):
        return (self.project / name).as_uri()

    def open(self, name, text=None):
        uri = self.uri(name)
        self.texts[uri] = self.user.read(name).removeprefix("\ufeff") if text is None else text
        self.versions[uri] = 1
        item = types.TextDocumentItem(uri=uri, language_id="text", version=1, text=self.texts[uri])
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(text_document=item))

    def text(self, name):
        return self.texts[self.uri(name)]

    def type(self, name, text):
        self._change(self.uri(name), text)

    def _change(self, uri, text):
        whole = types.TextDocumentContentChangeWholeDocument(text=text)
        change = change_between(self.texts[uri], text) if self.sends_ranges else whole
        self.texts[uri], self.versions[uri] = text, self.versions[uri] + 1
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                text_document=types.VersionedTextDocumentIdentifier(uri=uri, version=self.versions[uri]),
                content_changes=[change],
            )
        )

    def save(self, name, content=None):
        self.user.write({name: self.text(name) if content is None else content})
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(text_document=self._named(name)))

    def close(self, name):
        del self.texts[self.uri(name)]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(text_document=self._named(name)))

    def _named(self, name):
        return types.TextDocumentIdentifier(uri=self.uri(name))

    def _apply(self, edit):
        self.edits.append(edit)
        if self.before_edit:
            self.before_edit()
        (change,) = edit.document_changes
        uri = change.text_document.uri
        if change.text_document.version != self.versions[uri]:
            return types.ApplyWorkspaceEditResult(applied=False)
        units = self.texts[uri].encode("utf-16-le")
        starts = [0]
        for line in self.texts[uri].split("\n"):
            starts.append(starts[-1] + len(line.encode("utf-16-le")) + 2)
        for each in reversed(change.edits):
            start, end = (starts[place.line] + 2 * place.character for place in (each.range.start, each.range.end))
            units = units[:start] + each.new_text.encode("utf-16-le") + units[end:]
        if self.confirms:
            asyncio.get_running_loop().call_soon(self._change, uri, units.decode("utf-16-le"))
        return types.ApplyWorkspaceEditResult(applied=True)

    async def do(self, verb, **argument):
        return await self.execute(types.Command(title="", command=f"fanlane.{verb}", arguments=[argument]))

    async def execute(self, command):
        params = types.ExecuteCommandParams(command=command.command, arguments=command.arguments)
        return plain(await self.client.workspace_execute_command_async(params))

    async def perform(self, action, **more):
        return await self.do(action["command"].removeprefix("fanlane."), **action["arguments"], **more)

    async def finish(self, run):
        while (now := await self.do("status", run=run["id"]))["state"] != "finished":
            await asyncio.sleep(0.1)
        return now

    async def reviewing(self, *commands, **options):
        """Fans out, waits, and puts the run under review."""
        run = await self.finish(await self.do("run", task="a task", commands=commands, **options))
        await self.do("review", run=run["id"])
        return run

    def diagnostics(self, name):
        return list(self.client.diagnostics.get(self.uri(name), []))

    def page(self, run):
        return self.user.state / f"runs/{run['id']}/run-{run['id']}.md"

    def messages(self):
        return [each.message for each in self.client.messages]

    async def actions(self, name, line):
        """The code actions on a line, by title."""
        place = types.Position(line=line, character=0)
        found = await self.client.text_document_code_action_async(
            types.CodeActionParams(
                text_document=self._named(name),
                range=types.Range(start=place, end=place),
                context=types.CodeActionContext(diagnostics=[]),
            )
        )
        return {each.title: each.command for each in found}

    async def action(self, name, line, title):
        return next(command for found, command in (await self.actions(name, line)).items() if found.startswith(title))

    async def hover(self, name, line):
        params = types.HoverParams(text_document=self._named(name), position=types.Position(line=line, character=0))
        found = await self.client.text_document_hover_async(params)
        return found and found.contents.value

    async def lenses(self, name):
        found = await self.client.text_document_code_lens_async(types.CodeLensParams(text_document=self._named(name)))
        return [(each.range.start.line, each.command.title) for each in found]
