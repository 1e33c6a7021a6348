"""The views of a review, on a real change: requests (Apache-2.0) from its release 2.31.0 to 2.32.3.

One shell script copies the newer release in. A second is its rival, and also has one of each kind of whole file.
"""

import json
import re
import shlex
from pathlib import Path

from playwright.sync_api import expect

from tests.editors.release import commit_older
from tests.editors.vscode.diff_editor import DiffEditor

TASK = "Verify TLS for each request, and release it as 2.32.3"
CHECK = "python3 -m compileall -q requests && grep -q 2.32.3 requests/__version__.py"
PICTURES = Path(__file__).parents[2] / "docs/images"
LOCK = (
    'version = 1\n\n[[package]]\nname = "idna"\nversion = "3.4"\n\n[[package]]\nname = "urllib3"\nversion = "2.0.2"\n'
)
NEW_FILE = '''"""How a connection's certificate is checked."""


def cert_reqs(verify):
    return "CERT_NONE" if verify is False else "CERT_REQUIRED"
'''


def _notebook(handshakes):
    output = {"output_type": "stream", "name": "stdout", "text": f"{handshakes} handshakes\n"}
    code = {"source": f"count_handshakes(pooled={handshakes == 1})", "execution_count": 1, "outputs": [output]}
    cells = [{"cell_type": "markdown", "source": "# Connection reuse"}, {"cell_type": "code", **code}]
    cells = [cell | {"metadata": {}} for cell in cells]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}, indent=1)


def prepare(user):
    assets = user.root / "assets"
    assets.mkdir()
    (assets / "new.png").write_bytes((PICTURES / "neovim-dashboard-light.png").read_bytes())
    user.write({"docs/screen.png": (PICTURES / "neovim-review-dark.png").read_bytes()})
    user.write({"docs/reuse.ipynb": _notebook(20), "uv.lock": LOCK, ".gitignore": "__pycache__/\n"})
    _, _, newer = commit_older(user)
    scripts = {
        "script-release": f"cp '{newer}'/*.py requests/; echo 'Each request now gets a pool for its own TLS settings.'",
        "script-rival": f"""
            sed -i '/conn = self.get_connection/s/proxies/proxies, verify/' requests/adapters.py
            printf %s {shlex.quote(NEW_FILE)} > requests/tls.py; rm requests/certs.py; sed -i s/2.0.2/2.2.1/ uv.lock
            cp '{assets}/new.png' docs/screen.png; printf %s {shlex.quote(_notebook(1))} > docs/reuse.ipynb""",
    }
    agents = "".join(f"[agents.{name}]\ncommand = {json.dumps(script)}\n" for name, script in scripts.items())
    user.configure(
        f'lanes = {json.dumps(list(scripts))}\ncheck = "{CHECK}"\nmounts = ["{newer}", "{assets}"]\n{agents}'
    )
    user.run(task=TASK)


def views(window, user):
    numbers = {hunk["new_text"]: number for number, hunk in enumerate(user.hunks("A"), 1)}
    diff = DiffEditor(window)

    def go_to(text):
        (number,) = [number for new, number in numbers.items() if text in new]
        window.expect_hunk()
        while steps := number - int(re.search(r"(\d+) of", window.review_status.inner_text())[1]):
            for _ in range(abs(steps)):
                window.press("Alt+j" if steps > 0 else "Alt+k")
            expect(window.review_status).not_to_have_attribute("aria-label", re.compile("^Hunk"))
            window.expect_hunk()

    expect(window.row("Lane B ")).to_contain_text("done")
    window.clear_notifications()
    window.press("Control+k")
    window.press("j")
    for name, text in (
        ("long", "def _urllib3_request_context"),
        ("close", "conn.ca_certs = cert_loc"),
        ("review", "conn = self.get_connection_with_tls_context("),
        ("words", "too_early"),
    ):
        go_to(text)
        yield name
    window.set_style("inline")
    expect(window.tab).not_to_contain_text("(review)")
    window.expect_hunk()
    yield "inline"
    window.set_style("diff")
    expect(window.tab).to_contain_text("(review)")
    go_to("conn = self.get_connection_with_tls_context(")
    window.press("Alt+o")
    window.expect_hunk(saying="lane B")
    yield "alternative"
    window.press("Enter")
    window.expect_editor("adapters.py")
    window.press("End")
    window.page.keyboard.type("  # mine")
    window.press("Alt+y")
    expect(diff.lens("conflict").first).to_be_visible()
    yield "conflict"
    window.tidy()

    window.palette("Fanlane: Show Lane's Diff")
    window.pick("A ")
    diff.click("Accept")
    expect(diff.lens("Accepted")).to_be_visible()
    yield "lane-diff"
    window.palette("Fanlane: Show Two Lanes Side by Side…")
    window.pick("A ")
    expect(window.tab).to_contain_text("↔")
    yield "side-by-side"
    window.tidy()

    window.palette("Fanlane: Review Lane")
    window.pick("B ")
    window.expect_hunk(saying="lane B")
    for name in ("reuse.ipynb", "screen.png", "certs.py", "tls.py", "uv.lock"):
        window.row(name).click(position={"x": 60, "y": 10})
        expect(window.tab).to_contain_text(name)
        yield f"whole-{name.partition('.')[0]}"
