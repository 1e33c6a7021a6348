"""A package registry on the loopback, for npm and for pip."""

import contextlib
import io
import json
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Registry:
    def __init__(self, stack):
        self.files, self.asked = {}, []
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                registry.asked.append(path := unquote(self.path))
                self.send_response(200 if path in registry.files else 404)
                self.send_header("Content-Type", "text/html" if path.endswith("/") else "application/json")
                self.end_headers()
                with contextlib.suppress(OSError):
                    self.wfile.write(registry.files.get(path, b""))

            def log_message(self, *_):
                pass

        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        self.address = f"http://127.0.0.1:{server.server_port}"
        self.env = {"npm_config_registry": self.address, "PIP_INDEX_URL": f"{self.address}/simple"}

    def add_to_npm(self, folder):
        manifest, packed = json.loads((folder / "package.json").read_text()), io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
            archive.add(folder, "package")
        name = manifest["name"]
        versions = {manifest["version"]: {**manifest, "dist": {"tarball": f"{self.address}/{name}.tgz"}}}
        self.files[f"/{name}"] = json.dumps({"name": name, "versions": versions}).encode()
        self.files[f"/{name}.tgz"] = packed.getvalue()

    def add_to_pip(self, distribution):
        """Packs an installed pure Python distribution as a wheel again."""
        name, packed = distribution.name.lower(), io.BytesIO()
        with zipfile.ZipFile(packed, "w") as wheel:
            for file in distribution.files:
                if ".." not in file.parts and file.suffix != ".pyc":
                    wheel.write(file.locate(), str(file))
        file = f"/{name}-{distribution.version}-py3-none-any.whl"
        self.files |= {f"/simple/{name}/": f'<a href="{file}">wheel</a>'.encode(), file: packed.getvalue()}
