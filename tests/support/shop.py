"""A site on the host's loopback, which lanes reach as shop.test. It keeps what is posted to it."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def shop():
    """Gives the configuration that lets lanes reach it, and the list of the bodies that it has received."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(self.rfile.read(int(self.headers["content-length"])).decode())
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        route = f'routes = {{ "shop.test" = "127.0.0.1:{server.server_port}" }}'
        try:
            yield f'[network]\nallow = ["shop.test"]\n{route}\n', received
        finally:
            server.shutdown()
