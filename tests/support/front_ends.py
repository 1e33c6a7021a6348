"""The command line and the language server behind one face, so that one test holds both to the same behaviour."""

import asyncio
import re
import shlex
import subprocess
from dataclasses import dataclass, field

from tests.support.editor import JsonRpcException

POSITIONAL = ("task", "run", "accept", "lane", "turn", "name", "text", "amount")
SINGULAR = {"hunks": "hunk", "files": "file", "commands": "command", "agents": "agent", "credentials": "credential"}


@dataclass
class Outcome:
    is_done: bool
    text: str
    ways: dict = field(default_factory=dict)
    """By title in lower case, what takes each way forward that was offered."""
    go_to: str | None = None

    async def take(self, title):
        (way,) = [way for name, way in self.ways.items() if name.startswith(title.lower())]
        return await way()


class FrontEnd:
    async def done(self, verb, **arguments):
        outcome = await self.attempt(verb, **arguments)
        assert outcome.is_done, outcome.text
        return outcome

    async def refused(self, verb, **arguments):
        outcome = await self.attempt(verb, **arguments)
        assert not outcome.is_done, outcome.text
        return outcome


class Terminal(FrontEnd):
    """It takes a way forward by typing what the refusal advises."""

    def __init__(self, user):
        self.user = user

    async def attempt(self, verb, **arguments):
        words = [{"followUp": "follow-up", "startLane": "start"}.get(verb, verb)]
        words += [str(arguments.pop(name)) for name in POSITIONAL if name in arguments]
        for name, value in arguments.items():
            flag = "--" + SINGULAR.get(name, name).replace("_", "-")
            for each in value if isinstance(value, list) else [value]:
                words += [flag] if each is True else [flag, str(each)]
        return await self.type(words)

    async def type(self, words):
        done = await asyncio.to_thread(
            subprocess.run,
            [self.user.program, *words],
            cwd=self.user.project,
            env=self.user.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=240,
        )
        text, ways = done.stdout + done.stderr, {}
        assert "bug in fanlane" not in text and "Traceback" not in text, text
        advice = r"^To (.+?)(?:: fanlane (.+)|, add (--.+)|, name (\w+) after the run)$"
        for title, command, flags, lane in re.findall(advice, done.stderr, re.MULTILINE):
            typed = shlex.split(command) or [*words[:2], *shlex.split(lane), *words[2:], *shlex.split(flags)]
            ways[title.lower()] = lambda typed=typed: self.type(typed)
        return Outcome(done.returncode == 0, text, ways)


class Window(FrontEnd):
    def __init__(self, editor):
        self.editor = editor

    async def attempt(self, verb, **arguments):
        try:
            reply = await self.editor.do(verb, **arguments)
            document = reply.get("document") or {}
            text = "\n".join([reply.get("message", ""), *reply.get("lines", []), document.get("text", "")])
            outcome = Outcome(True, text, self._ways(reply), reply.get("go_to"))
        except JsonRpcException as error:
            outcome = Outcome(False, error.message, self._ways(error.data or {}))
            assert not re.search(r"(?<!\S)--[a-z]", error.message), f"an editor is shown a flag: {error.message}"
        assert "bug in fanlane" not in outcome.text, outcome.text
        return outcome

    def _ways(self, reply):
        return {each["title"].lower(): lambda each=each: self.perform(each) for each in reply.get("actions", [])}

    async def perform(self, action, **given):
        """As a plugin does, with a user who agrees to the preview."""
        verb = action["command"].removeprefix("fanlane.")
        if action["confirm"]:
            try:
                given["shown"] = (await self.editor.perform(action, **given, dry_run=True))["shown"]
            except JsonRpcException:
                given["dry_run"] = True
        return await self.attempt(verb, **action["arguments"], **given)

    async def offered(self, id, **scope):
        return next(each for each in (await self.editor.do("actions", **scope))["actions"] if each["id"] == id)
