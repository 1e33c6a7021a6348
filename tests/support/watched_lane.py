"""A browser lane with no agent. Its page is green, and its own server writes down each key that the page gets."""

import shlex

from tests.support.browser import give_browser
from tests.support.user import eventually

GREEN = [0, 128, 0]
_SERVER = """
import http.server, os, urllib.request

class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/key/"):
            with open("keys", "a") as keys:
                keys.write(self.path.removeprefix("/key/"))
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b'''<body bgcolor=green onkeydown="fetch('/key/' + event.key)" onload="fetch('/key/')">''')

server = http.server.ThreadingHTTPServer(("127.0.0.1", 3000), Page)
ask, browser = urllib.request.build_opener(urllib.request.ProxyHandler({})).open, os.environ["FANLANE_BROWSER_CDP"]
ask(urllib.request.Request(browser + "/json/new?http://127.0.0.1:3000/", method="PUT"))
server.serve_forever()
"""
_COMMAND = f"python3 -c {shlex.quote(_SERVER)} & sh -c 'until [ -e finish ]; do sleep 0.1; done' waiter; true"


def start_watched_lane(user):
    """Returns the file of keys, once the page is up. The lane ends when there is a file `finish` beside it."""
    give_browser(user)
    run = user.run(_COMMAND, options=["--browser", "--detach"])["id"]
    return eventually(lambda: next(user.state.glob(f"runs/{run}/lanes/A/workspace/**/keys"), None), "the page", 240)
