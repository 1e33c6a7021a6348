"""The review, on a real change: the package `requests` (Apache-2.0), from its release 2.31.0 to 2.32.3.

Lane A makes the release's change. Lane B is a rival that makes a part of it in its own way, and lane C changes files
that are not code.
"""

import json
import shlex
import struct
import zlib

from tests.editors.release import commit_older

TASK = "Reuse a connection only if its TLS settings match"
CHECK = "python3 -B -m unittest -q test_adapters"
TEST = """import pathlib
import unittest

SOURCE = pathlib.Path("requests/adapters.py").read_text()


class Adapters(unittest.TestCase):
    def test_compiles(self):
        compile(SOURCE, "adapters.py", "exec")

    def test_pools_are_keyed_by_tls_settings(self):
        self.assertTrue("pool_kwargs=pool_kwargs" in SOURCE)
"""
SUMMARY = "Pools are now keyed by their TLS settings, so verify=False no longer leaks into later requests."
RIVAL = (
    "s/conn = self.get_connection(request.url, proxies)/self.close()\\n"
    "            conn = self.get_connection(request.url, proxies or {})/"
)


def _png(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    head, rows = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0), zlib.compress(bytes((width + 1) * height))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def _notebook(call):
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": ["# Timing a session"]},
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": ["import requests\n", call]},
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)


def _lock(version):
    return "".join(f'[[package]]\nname = "package-{number}"\nversion = "{version}"\n\n' for number in range(90))


def _others(size, call, version):
    return {"docs/logo.png": _png(*size), "docs/timing.ipynb": _notebook(call), "uv.lock": _lock(version)}


def prepare(user):
    user.write({"test_adapters.py": TEST, **_others((64, 64), "requests.get(URL)", "1.0")})
    _, _, newer = commit_older(user)
    extra = newer.parent / "extra"
    for name, content in _others((128, 96), "requests.Session().get(URL)", "1.1").items():
        (extra / name).parent.mkdir(parents=True, exist_ok=True)
        (extra / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    (extra / "docs/example.py").write_bytes((newer / "hooks.py").read_bytes())
    scripts = {
        "release": f"cp '{newer}'/*.py requests/; echo '{SUMMARY}'",
        "rival": f"sed -i {shlex.quote(RIVAL)} requests/adapters.py; echo 'Closed the pools before each request.'",
        "assets": f"cp -r '{extra}'/. .",
    }
    agents = "".join(f"[agents.{name}]\ncommand = {json.dumps(script)}\n" for name, script in scripts.items())
    user.configure(f'mounts = ["{newer.parent}"]\n{agents}')
    user.fanlane("run", TASK, *(f"--agent={name}" for name in scripts), "--check", CHECK)


def views(editor):
    """Goes through a review as a user would, and yields each view's name."""

    def go_to(pattern):
        editor.type(f":Fanlane quickfix<CR>gg/{pattern}<CR><CR>:nohlsearch | cclose<CR>zz")

    editor.command("Fanlane review")
    editor.sees(SUMMARY[:30])
    yield "opening"
    go_to("__version__")
    editor.sees(r"▸.*\n.*__version__")
    yield "in-line"
    go_to("HTTPAdapter.send.*get_connection")
    editor.sees("accept with needs")
    editor.type(":Fanlane quickfix<CR>:resize 8<CR>zz<C-w>pzz:<BS>")
    yield "review"
    editor.type(":cclose<CR>dc")
    editor.sees(" 2/2 ")
    editor.type("zz")
    yield "alternatives"
    editor.command("Fanlane versus B")
    editor.sees("take this file")
    editor.type("G[czz")
    yield "versus"
    editor.type("qdc:Fanlane alternatives<CR>")
    editor.sees("1 alternative")
    editor.type("dpjx")
    editor.sees("✓")
    yield "lines"
    editor.type("qdr")
    editor.sees("accepts this text")
    yield "edit"
    editor.type(":q<CR>A  # mine<Esc>")
    editor.sees("conflict")
    yield "conflict"
    editor.type("do")
    editor.sees("Not done")
    yield "refusal"
    editor.type("qu")
    editor.sees_no("conflict")
    editor.type("do")
    editor.sees("lacks")
    yield "lacks"
    editor.command("Fanlane review C")
    for name, pattern in {
        "new-file": "requests.hooks",
        "image": "pixels",
        "notebook": "cell",
        "lock": "its diff",
    }.items():
        editor.sees(pattern)
        editor.lua("require('fanlane.ui.notify').dismiss()")
        yield name
        editor.type("]h")
    editor.command("Fanlane review A")
    editor.sees(SUMMARY[:30])
    editor.command("Fanlane accept A")
    editor.sees("y go ahead")
    editor.type("y")
    editor.sees("No hunk is left")
    yield "finish"
