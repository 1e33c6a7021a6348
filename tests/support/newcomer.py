"""A user who has nothing yet but fanlane: no agent, no key and no configuration.

    with Newcomer(user) as new:     # before the editor or the server starts, as it changes `user.env`
        ...                         # install the agent "gemini", give `new.key`, run, then look at `new.api.requests`

npm's registry is one on the loopback, with the real Gemini CLI. The scripted model is that agent's gateway.
"""

import io
import json
import os
import tarfile
import threading
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from fanlane.agents.catalogue import AGENT_PACKAGES
from tests.support.model_api import ModelApi

_PACKAGE = AGENT_PACKAGES["gemini"]


def _installed():
    return Path(os.environ["FANLANE_DEV_TOOLS"], "agents/node_modules", _PACKAGE.name)


@cache
def _packed():
    """Without compression, which would take longer than the test."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz", compresslevel=0) as archive:
        archive.add(_installed(), "package", filter=lambda each: None if "/node_modules" in each.name else each)
    return packed.getvalue()


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(handler):
    """Yields the address of a server on the loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Newcomer(ExitStack):
    def __init__(self, user):
        super().__init__()
        self.user, self.package = user, user.root / "registry/gemini.tgz"

    def __enter__(self):
        user, folder = self.user, self.package.parent
        (user.home / ".config/fanlane/config.toml").unlink(missing_ok=True)
        self.api = self.enter_context(ModelApi(user.root / "api"))
        self.key = self.api.gateway_key
        self.callback(user.leave)

        (folder / _PACKAGE.name).parent.mkdir(parents=True)
        self.package.write_bytes(_packed())
        registry = self.enter_context(serving(partial(Files, directory=folder)))
        manifest = json.loads((_installed() / "package.json").read_text())
        manifest["dist"] = {"tarball": f"{registry}/{self.package.name}"}
        listing = {"name": _PACKAGE.name, "dist-tags": {}, "versions": {_PACKAGE.version: manifest}}
        (folder / _PACKAGE.name).write_text(json.dumps(listing))

        user.env |= {
            "PATH": f"{os.environ['FANLANE_DEV_TOOLS']}/node/bin:{user.env['PATH']}",
            "npm_config_registry": registry,
            "GOOGLE_GEMINI_BASE_URL": self.api.local_url,
        }
        return self
