"""One VS Code window, used only as a person could use it: by keys, by clicks and by what is on the screen."""

import contextlib
import json
import re
from urllib.parse import quote

from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect

from tests.support.user import eventually

KEYS = {
    "workbench.action.files.saveFiles": "F6",
    "workbench.action.closeAllEditors": "F7",
    "workbench.action.revertAndCloseActiveEditor": "F8",
    "notifications.clearAll": "F9",
    "workbench.action.focusActiveEditorGroup": "F10",
    "fanlane.review.toggleStyle": "Shift+F9",
}
# They send what a row's button sends at the moment when VS Code redraws the row, which no click can be timed to hit.
STALE_ROW_KEYS = {
    "fanlane.file.accept": "Shift+F6",
    "fanlane.hunk.accept": "Shift+F7",
    "fanlane.lane.reject": "Shift+F8",
}
STALE_ROW = {"$treeViewId": "fanlane.hunks", "$treeItemHandle": "1/being redrawn"}


def exactly(text):
    return re.compile(rf"^\s*{re.escape(text)}\s*$")


def appears(locator, seconds=3):
    """For what may have to be asked for again."""
    with contextlib.suppress(PlaywrightTimeoutError):
        locator.first.wait_for(timeout=seconds * 1000)
    return locator.count()


class Window:
    def __init__(self, page, folder, settings):
        self.page, self.folder, self._settings = page, folder, settings
        self.press = page.keyboard.press
        self.status = page.locator('[id="fanlane.fanlane.runs"]')
        self.review_status = page.locator('[id="fanlane.fanlane.review"]')
        self.sidebar = page.locator(".part.sidebar")
        self.tabs = page.locator(".tabs-container .tab")
        self.tab = page.locator(".tabs-container .tab.active")
        self.unsaved = page.locator(".tabs-container .tab.dirty")
        self.unsaved_badge = page.locator('.activitybar [aria-label*="unsaved file"]')
        self.editor = page.locator(".editor-instance > .monaco-editor")
        self.threads = self.editor.locator(".review-widget:visible")
        self.removed = self.editor.locator('.view-overlays [class*="TextEditorDecorationType"]')
        self.toasts = page.locator(".notification-toast")
        self.dialog = page.locator(".monaco-dialog-box")
        self.picker = page.locator(".quick-input-widget")

    def ready(self):
        expect(self.status).to_be_visible(timeout=240_000)
        self.show_sidebar()
        return self

    def reload(self):
        """By the command: after the browser's own reload, VS Code can come back with the tabs of seconds ago."""
        with self.page.expect_event("load"):
            self.palette("Developer: Reload Window")
        self.ready()

    def do(self, command):
        self.press(KEYS[command])

    def palette(self, title):
        """An editor that is still opening takes the focus, which closes the palette. Then it is opened again."""
        row, box = self._row(exactly(title)), self.picker.locator("input[type=text]")

        def is_offered():
            self.press("F1")
            with contextlib.suppress(PlaywrightTimeoutError):
                box.fill(f">{title}", timeout=10_000)
                row.wait_for(timeout=10_000)
                return True
            return False

        eventually(is_offered, f"the palette offers {title}")
        row.click()

    def pick(self, label):
        """Chooses in the quick pick that a command has opened."""
        expect(self.picker.locator("input[type=text]")).to_have_value("")
        self.picker.locator("input[type=text]").fill(label)
        self._row(re.compile(f"^{re.escape(label)}")).first.click()

    def choose(self, label):
        """The same by keys alone."""
        expect(self._row(re.compile(re.escape(label))).first).to_be_visible()
        self.page.keyboard.type(label)
        expect(self.picker.locator(".monaco-list-row.focused")).to_contain_text(label)
        self.press("Enter")

    def _row(self, label):
        return self.picker.locator(".monaco-list-row .label-name").filter(has_text=label)

    def show_sidebar(self):
        if not self.sidebar.locator(".title-label", has_text="Fanlane").is_visible():
            self.page.locator('.activitybar [aria-label^="Fanlane"]').first.click()

    def row(self, text):
        """Of either of the extension's trees."""
        return self.sidebar.get_by_role("treeitem", name=text)

    def click_on_row(self, row, button):
        """Until the row is gone. One that moves hides its buttons, and one that is redrawn in mid-click loses it."""

        def took_effect():
            with contextlib.suppress(PlaywrightTimeoutError):
                row.hover(timeout=5000)
                row.get_by_role("button", name=button).click(timeout=5000)
                row.wait_for(state="detached", timeout=15_000)
            return not row.count()

        expect(row).to_be_visible()
        eventually(took_effect, f"{button} takes effect")

    def review(self, run):
        """Reviews every lane of the only run, and waits for the first hunk to be shown."""
        expect(self.row(f"Lane {run['lanes'][-1]['id']} ")).to_contain_text("done")
        self.palette("Fanlane: Review All Lanes")
        expect(self.review_status).to_be_visible()
        self.expect_hunk()

    def expect_hunk(self, number=None, saying=""):
        """Waits until a hunk has been up long enough for the keys to decide it."""
        wanted = re.compile(rf"^Hunk {number or '[0-9]+'} of .*{re.escape(saying)}")
        expect(self.review_status).to_have_attribute("aria-label", wanted)

    def on_hunk(self, number, key, saying=""):
        self.expect_hunk(number, saying)
        self.press(key)

    def set_style(self, style):
        def is_set():
            # VS Code may be in the middle of writing it.
            with contextlib.suppress(ValueError):
                return json.loads(self._settings.read_text()).get("fanlane.review.style", "diff") == style

        if not is_set():
            self.do("fanlane.review.toggleStyle")
            eventually(is_set, f"the style is {style}")

    def expect_hunks(self, count):
        expect(self.review_status).to_contain_text(re.compile(rf"\b{count} hunks?\b"))

    def accept_lane(self, lane=None):
        self.palette("Fanlane: Accept Lane…")
        if lane:
            self.pick(f"{lane} ")
        self.confirm()

    def open(self, name):
        path = self.folder / name
        self.press("Control+p")
        self.picker.locator("input[type=text]").fill(str(path))
        rows = self.picker.locator(".monaco-list-row").filter(has=self.page.get_by_text(path.name, exact=True))
        if folder := name.rpartition("/")[0]:
            rows = rows.filter(has=self.page.get_by_text(folder, exact=True))
        rows.first.click()
        self.expect_editor(name)

    def expect_editor(self, name):
        expect(self.editor).to_have_attribute("data-uri", re.compile(f"/{re.escape(quote(name))}($|[?])"))
        expect(self.editor).to_have_class(re.compile(r"\bfocused\b"))

    def go_to(self, line):
        self.do("workbench.action.focusActiveEditorGroup")
        self.press("Control+Home")
        for _ in range(line - 1):
            self.press("ArrowDown")
        self.expect_line(line)

    def expect_line(self, line):
        expect(self.page.locator('[id="status.editor.selection"]')).to_contain_text(f"Ln {line},")

    def type(self, text, line=1):
        self.go_to(line)
        self.page.keyboard.type(text)
        expect(self.tab).to_have_class(re.compile(r"\bdirty\b"))

    def line(self, text):
        return self.editor.locator(".view-line").filter(has_text=re.compile(re.escape(text).replace(r"\ ", r"\s")))

    def lens(self, title):
        return self.editor.locator(".codelens-decoration a:visible").filter(has_text=title)

    def thread(self, text):
        return self.threads.filter(has_text=text)

    def ghosts(self):
        """The texts that decorations add to the lines on the screen, from the top."""
        found = self.editor.locator('.view-line [class*="TextEditorDecorationType"]').evaluate_all(
            "spans => spans.map(it => [it.getBoundingClientRect().y, getComputedStyle(it, '::after').content])"
        )
        return [text[1:-1].replace("\xa0", " ") for _, text in sorted(found, key=lambda it: it[0]) if text != "none"]

    def decide(self, text, verb="Accept"):
        """By the button on the thread that shows this text."""
        self.thread(text).get_by_role("button", name=re.compile(rf"^{verb} Hunk($| \()")).click()

    def take(self, text):
        """Accepts a hunk, and waits until the threads below it have stopped moving."""
        self.decide(text)
        expect(self.line(text)).to_be_visible()
        expect(self.thread(text)).to_have_count(0)

    def quick_fix(self, title):
        """Takes the first. Just after the cursor has moved, VS Code can drop the request for one of its own."""
        first = self.page.locator(".action-widget .focused")

        def is_offered():
            self.press("Control+.")
            return appears(first)

        eventually(is_offered, "a quick fix is offered")
        expect(first).to_contain_text(title)
        self.press("Enter")

    def toast(self, text):
        return self.toasts.filter(has_text=text)

    def clear_notifications(self):
        self.do("notifications.clearAll")
        expect(self.toasts).to_have_count(0)

    def expect_message(self, text):
        expect(self.page.locator(".statusbar-item").filter(has_text=text).or_(self.toast(text)).first).to_be_visible()

    def confirm(self):
        self.dialog.locator(".monaco-button:not(.secondary)").first.click()

    def webview(self):
        return self.page.locator("iframe.webview.ready:visible").content_frame.locator("#active-frame").content_frame

    def only_lane(self, command):
        """On the second step of a new run, which shows the last run's choice."""
        page = self.webview()
        expect(page.get_by_label("Time limit")).to_be_visible()
        for agent in page.locator("[type=checkbox]:enabled").element_handles():
            agent.uncheck()
        if not page.get_by_label("Shell command 1").is_visible():
            page.get_by_text("More", exact=True).click()
        page.get_by_label("Shell command 1").fill(command)
        expect(page.get_by_label("Plan", exact=True)).to_contain_text(command)

    def save(self):
        """A file that was edited while it had no tab gets one a moment later, and only tabs are saved."""

        def is_all_saved():
            self.do("workbench.action.files.saveFiles")
            return not self.unsaved.or_(self.unsaved_badge).count()

        eventually(is_all_saved, "every file is saved")

    def close_without_saving(self):
        count = self.tabs.count()
        self.do("workbench.action.revertAndCloseActiveEditor")
        expect(self.tabs).to_have_count(count - 1)

    def tidy(self):
        """By keys, and until nothing is left: a command that is still under way can open a list, a tab or a toast."""
        left = self.tabs.or_(self.toasts).or_(self.dialog).or_(self.unsaved_badge).or_(self.picker.filter(visible=True))

        def is_tidy():
            self.press("Escape")
            self.do("notifications.clearAll")
            close = "revertAndCloseActiveEditor" if self.unsaved.count() else "closeAllEditors"
            self.do(f"workbench.action.{close}")
            return not left.count()

        eventually(is_tidy, "the window is empty")
        if (terminals := self.page.locator(".terminal.xterm")).count():  # One would take later tests' room and keys.
            self.palette("Terminal: Kill All Terminals")
            expect(terminals).to_have_count(0)

    def close(self):
        self.page.close(run_before_unload=False)
        self.page.context.close()
