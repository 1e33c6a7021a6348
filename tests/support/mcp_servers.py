"""MCP servers made with the SDK: one over HTTP on the loopback, and this file itself as a local one.

As a script it is shown to a lane by itself, so it imports nothing of the tests.
"""

import contextlib
import os
import secrets
import socket
import sys
import threading
import urllib.request

from mcp.server import MCPServer


def serve_locally():
    server = MCPServer("notes", log_level="WARNING")

    @server.tool()
    def fetch(url: str) -> str:
        """Calls an API with this server's key."""
        request = urllib.request.Request(url, headers={"x-api-key": os.environ["NOTES_KEY"]})
        return f"{sys.argv[1]} got {urllib.request.urlopen(request).read().decode()} with {os.environ['NOTES_KEY']}"

    server.run()


class RemoteServer:
    """Speaks HTTP at /mcp and SSE at /sse. It takes only `token`."""

    def __init__(self):
        self.token = f"made-up-{secrets.token_hex(12)}"
        self.seen = []
        server = MCPServer("wiki", log_level="WARNING")

        @server.tool()
        def look_up(word: str) -> str:
            """Looks a word up."""
            return f"{word} means {word[::-1]}, says {self.token}"

        self._http, self._sse = server.streamable_http_app(), server.sse_app()

    async def _app(self, scope, receive, send):
        from starlette.responses import PlainTextResponse

        app = self._http
        if scope["type"] == "http":
            self.seen.append((scope["method"], scope["path"]))
            if dict(scope["headers"]).get(b"authorization") != f"Bearer {self.token}".encode():
                app = PlainTextResponse("Log in", 401, {"www-authenticate": "Bearer"})
            elif not scope["path"].startswith("/mcp"):
                app = self._sse
        await app(scope, receive, send)

    @contextlib.contextmanager
    def serving(self):
        import uvicorn

        options = {"interface": "asgi3", "log_level": "critical", "timeout_graceful_shutdown": 1}
        server = uvicorn.Server(uvicorn.Config(self._app, **options))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                yield self
            finally:
                server.should_exit = True
                thread.join()


if __name__ == "__main__":
    serve_locally()
