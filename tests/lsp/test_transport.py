"""Every request gets a reply, and no message ends or stalls the server. The bytes are written by hand."""

import json
import subprocess

import pytest

PARSE, INVALID, UNKNOWN, BAD_PARAMS, TOO_EARLY = -32700, -32600, -32601, -32602, -32002
HOVER = {"textDocument": {"uri": "file:///none"}, "position": {"line": 0, "character": 0}}


def body(**fields):
    return json.dumps({"jsonrpc": "2.0", **fields}).encode()


def framed(content, headers=b"Content-Length: %d\r\n\r\n"):
    return headers % len(content) + content


def message(**fields):
    return framed(body(**fields))


def hover(name):
    return body(id=name, method="textDocument/hover", params=HOVER)


def command(name, *arguments):
    return message(id=1, method="workspace/executeCommand", params={"command": name, "arguments": arguments})


class Server:
    def __init__(self, process):
        self.process = process

    def send(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def ask(self, data):
        """The next reply's id, and its error's code if it has one."""
        self.send(data)
        while True:
            length = int(self.process.stdout.readline().split(b":")[1])
            while self.process.stdout.readline().strip():
                pass
            if "method" not in (reply := json.loads(self.process.stdout.read(length))):
                return reply["id"], reply.get("error", {}).get("code")

    def initialize(self):
        assert self.ask(message(id=0, method="initialize", params={"capabilities": {}})) == (0, None)
        self.send(message(method="initialized", params={}))


@pytest.fixture
def server(user):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([user.program, "lsp"], cwd=user.project, env=user.env, **pipes) as process:
        yield Server(process)
        process.kill()


REQUESTS = {
    "unknown, without params": (message(id="a", method="x/y"), ("a", UNKNOWN)),
    "unknown, with params": (message(id=2**40, method="$/y", params=[1]), (2**40, UNKNOWN)),
    "known to LSP only": (message(id=1, method="textDocument/rename"), (1, UNKNOWN)),
    "a notification with an id": (message(id=1, method="initialized", params={}), (1, UNKNOWN)),
    "no params": (message(id=1, method="textDocument/hover"), (1, BAD_PARAMS)),
    "params of another type": (message(id=1, method="textDocument/hover", params="x"), (1, BAD_PARAMS)),
    "a negative line": (framed(hover("7").replace(b'"line": 0', b'"line": -1')), ("7", BAD_PARAMS)),
    "an unknown command": (command("fanlane.nothing"), (1, BAD_PARAMS)),
    "an argument like a message": (command("fanlane.status", {"jsonrpc": "2.0", "id": 1}), (1, BAD_PARAMS)),
    "initialize again": (message(id=1, method="initialize", params={"capabilities": {}}), (1, INVALID)),
    "no method": (message(id=1), (1, INVALID)),
    "a method that is no name": (message(id=1, method=[]), (1, INVALID)),
    "no version": (framed(b'{"id": 1, "method": "shutdown"}'), (1, INVALID)),
    "an id that is none": (framed(hover({})), (None, INVALID)),
    "a batch": (framed(b"[%s]" % hover(1)), (None, INVALID)),
    "no JSON": (framed(b"{"), (None, PARSE)),
    "too deep": (framed(b"[" * 200_000), (None, PARSE)),
    "empty": (framed(b""), (None, PARSE)),
    "not UTF-8": (framed(hover(1).replace(b"none", b"\xff")), (1, PARSE)),
    "no length": (b"Content-Type: x\r\n\r\n" + hover(1), (None, PARSE)),
    "too short a length": (framed(hover(1)[:9]) + hover(1)[9:], (None, PARSE)),
    "lower case": (framed(hover(1), b"content-length:%d\r\n\r\n"), (1, None)),
    "more headers": (framed(hover(1), b"A: \xff\r\nContent-Length: %d\r\nX-Content-Length: 1\r\n\r\n"), (1, None)),
    "bare line feeds": (framed(hover(1), b"\nContent-Length: %d\n\n"), (1, None)),
}
UNANSWERED = [
    message(method="x/y"),
    message(method="shutdown"),
    message(method="$/cancelRequest"),
    message(method="$/cancelRequest", params={"id": []}),
    message(method="textDocument/didOpen", params=3),
    message(method="textDocument/didClose", params={"textDocument": {"uri": "file:///\0"}}),
    message(method="textDocument/didChange", params={"textDocument": {"uri": "x", "version": 1}, "contentChanges": []}),
    framed(body(method="textDocument/didSave", params={"textDocument": {"uri": "é"}}).replace(b"\\u00e9", b"\xe9")),
    message(id="never asked", result=1),
    message(id=None, error=1),
]


def test_every_request_gets_a_reply_and_the_next_is_served(server):
    server.initialize()
    for name, (sent, reply) in REQUESTS.items():
        assert server.ask(sent) == reply, name
        assert server.ask(framed(hover("next"))) == ("next", None), name
    for sent in UNANSWERED:
        assert server.ask(sent + framed(hover("next"))) == ("next", None), sent


def test_requests_before_initialize_and_after_shutdown_are_refused(server):
    assert server.ask(message(method="initialized", params={}) + framed(hover(1))) == (1, TOO_EARLY)
    assert server.ask(message(id=2, method="initialize")) == (2, BAD_PARAMS)
    server.initialize()
    assert server.ask(message(id=3, method="shutdown", params={})) == (3, None)
    assert server.ask(framed(hover(4))) == (4, INVALID)
    server.send(message(method="exit"))
    assert server.process.wait() == 0
