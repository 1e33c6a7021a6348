"""Web sites on the loopback, over HTTPS, for a lane's browser."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.requests.append((self.command, self.path, body))
        page = f'<!doctype html><link rel="icon" href="data:,">{self.server.pages.get(self.path, "")}'.encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def site(certificates, pages):
    """`pages` is HTML by path. The server has `requests`, each a method, a path and a body, and `route`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.socket = certificates.context.wrap_socket(server.socket, server_side=True)
        server.pages, server.requests, server.route = pages, [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
