"""An LSP client that does as little as it can, so that the time measured is the server's."""

import itertools
import json
import queue
import subprocess
import threading
from collections.abc import Callable, Sequence
from typing import Any

from benchmarks.speed.bench import Bench

type Message = dict[str, Any]


class Client:
    def __init__(self, bench: Bench, command: Sequence[str], name: str = "Visual Studio Code") -> None:
        self.process = subprocess.Popen(
            command, cwd=bench.project, env=bench.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._inbox: queue.Queue[Message] = queue.Queue()
        self._ids = itertools.count()
        self.on_edit: Callable[[Message], None] = lambda _: None
        threading.Thread(target=self._read, daemon=True).start()
        abilities = {"workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}}}
        start = {
            "rootUri": bench.project.as_uri(),
            "clientInfo": {"name": name},
            "capabilities": abilities,
            "initializationOptions": {"plugin": True, "hunkChanges": True},
        }
        self.sends_ranges = self.request("initialize", start)["capabilities"]["textDocumentSync"]["change"] == 2
        """Like an editor, it sends what the server asks of one with its name."""
        self.notify("initialized", {})

    def _read(self) -> None:
        assert self.process.stdout
        length = 0
        for line in self.process.stdout:
            if line.startswith(b"Content-Length"):
                length = int(line.split()[1])
            elif not line.strip():
                self._inbox.put(json.loads(self.process.stdout.read(length)))

    def _send(self, **message: object) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def notify(self, method: str, params: Message) -> None:
        self._send(method=method, params=params)

    def until(self, is_wanted: Callable[[Message], bool]) -> Message:
        while not is_wanted(message := self._inbox.get(timeout=120)):
            if message.get("method") == "workspace/applyEdit":
                self._send(id=message["id"], result={"applied": True})
                self.on_edit(message["params"]["edit"])
        return message

    def request(self, method: str, params: Message) -> Any:
        number = next(self._ids)
        self._send(id=number, method=method, params=params)
        reply = self.until(lambda message: message.get("id") == number and "method" not in message)
        assert "error" not in reply, reply
        return reply["result"]

    def do(self, verb: str, **argument: object) -> Any:
        return self.request("workspace/executeCommand", {"command": f"fanlane.{verb}", "arguments": [argument]})

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
