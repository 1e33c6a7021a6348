"""Real VS Code, as code-server with the packaged extension, and a browser to look at it with."""

import contextlib
import json
import os
import re
import subprocess
from pathlib import Path
from urllib.parse import quote, urlencode

import psutil
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect, sync_playwright

from tests.editors.vscode.window import KEYS, STALE_ROW, STALE_ROW_KEYS, Window
from tests.support.user import eventually

VSIX = Path(__file__).parents[3] / "editors/vscode/fanlane.vsix"
PATIENCE_MS = 90_000
SETTINGS = {
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "extensions.autoCheckUpdates": False,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.reduceMotion": "on",
    "workbench.tips.enabled": False,
    "chat.disableAIFeatures": True,
    "terminal.integrated.gpuAcceleration": "off",
    # The tests' account has no login shell.
    "terminal.integrated.defaultProfile.linux": "bash",
    "git.enabled": False,
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    "editor.cursorBlinking": "solid",
    "editor.occurrencesHighlight": "off",
    "breadcrumbs.enabled": False,
    "editor.unusualLineTerminators": "off",
    "fanlane.review.style": "inline",
    # code-server saves by itself, which would hide every fault with unsaved buffers.
    "files.autoSave": "off",
    "security.workspace.trust.enabled": False,
}


@contextlib.contextmanager
def chromium(env=None):
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path="/usr/bin/chromium", args=["--disable-gpu"], env=os.environ | (env or {})
        )
        yield browser
        browser.close()


def _shows_folders(page):
    try:
        page.locator(".explorer-folders-view").get_by_role("treeitem").first.wait_for(timeout=45_000)
    except PlaywrightTimeoutError:
        return False
    return True


class CodeServer:
    def __init__(self, user, browser, settings=None):
        self.user, self._browser = user, browser
        self._data = user.root / "code-server"
        (self._data / "User").mkdir(parents=True)
        (self._data / "User/settings.json").write_text(json.dumps(SETTINGS | (settings or {})))
        keys = [{"key": key.lower(), "command": command} for command, key in KEYS.items()]
        keys += [{"key": key.lower(), "command": command, "args": STALE_ROW} for command, key in STALE_ROW_KEYS.items()]
        (self._data / "User/keybindings.json").write_text(json.dumps(keys))

    def __enter__(self):
        home = Path(os.environ["FANLANE_DEV_TOOLS"], "code-server")
        program = [home / "bin/node", home / "share/code-server/out/node/entry.js"]
        program += ["--user-data-dir", self._data, "--extensions-dir", self._data / "extensions"]
        subprocess.run([*program, "--install-extension", VSIX], env=self.user.env, check=True, capture_output=True)
        options = ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"]
        log = self._data / "output.log"
        # It gives its own child ten seconds to answer, which a busy machine can miss.
        for _ in range(10):
            if found := self._start([*program, *options], log):
                self._url = found[1]
                return self
        raise AssertionError(f"code-server did not start: {log.read_text()}")

    def _start(self, command, log):
        def address():
            return re.search(r"listening on (http\S+)", log.read_text())

        with log.open("w") as output:
            self._process = subprocess.Popen(
                command, env=self.user.env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            eventually(lambda: address() or self._process.poll() is not None, "code-server starts", 300)
            on_failure.pop_all()
        return address()

    def __exit__(self, *_):
        for process in self._descendants():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.kill()
        self._process.wait()

    def _descendants(self):
        return psutil.Process(self._process.pid).children(recursive=True)

    def window(self, path, **view):
        """Opens a folder or a .code-workspace file."""
        context = self._browser.new_context(**{"viewport": {"width": 1400, "height": 900}} | view)
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("dialog", lambda leaving: leaving.accept())
        query = urlencode({"folder" if path.is_dir() else "workspace": path}, quote_via=quote)
        # In a browser, VS Code reads a workspace file in the background, and now and then is left with no folders.
        for _ in range(3):
            page.goto(f"{self._url}?{query}", wait_until="commit")
            expect(page.locator('.activitybar [aria-label^="Fanlane"]').first).to_be_visible(timeout=300_000)
            if path.is_dir() or _shows_folders(page):
                return Window(page, path, self._data / "User/settings.json")
        raise AssertionError(f"VS Code shows no folder of {path}")

    def language_servers(self):
        found = []
        for process in self._descendants():
            with contextlib.suppress(psutil.Error):
                if process.cmdline()[-1:] == ["lsp"] and process.parent().cmdline()[-1:] != ["lsp"]:
                    found.append(process)
        return found

    def has_backups(self):
        """Of unsaved buffers. They outlive a save by a moment, and a reload would bring them back."""
        return any(files for _, _, files in os.walk(self._data / "User/Backups"))

    def logs(self):
        return "\n".join(path.read_text() for path in sorted(self._data.glob("logs/*/*/fanlane.fanlane/*.log")))
