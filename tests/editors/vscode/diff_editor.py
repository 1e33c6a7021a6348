"""What the diff editor in the active tab shows."""

import re

from playwright.sync_api import expect


def spaced(text):
    return re.compile(re.escape(text).replace(r"\ ", r"\s"))


class DiffEditor:
    def __init__(self, window):
        self._window = window
        self.root = window.page.locator(".editor-instance .monaco-diff-editor:visible")
        self._right = self.root.locator(".editor.modified")
        self.lenses = self._right.locator(".codelens-decoration:visible")

    def line(self, text):
        """Of the right side."""
        return self._right.locator(".view-lines:not(.line-delete) > .view-line").filter(has_text=spaced(text))

    def old_line(self, text):
        """One that is drawn in red between those of the right side."""
        return self._right.locator(".line-delete .view-line").filter(has_text=spaced(text))

    def red_lines(self):
        """The numbers of the user's lines on the screen that are marked as going."""
        rows = self.root.locator(".editor.original .margin-view-overlays > div:has(.gutter-delete) .line-numbers")
        return {int(number) for number in rows.all_text_contents() if number.strip()}

    def lens(self, text):
        return self.lenses.locator("a, > span").filter(has_text=spaced(text))

    def click(self, text):
        """On the first such lens that acts. Until the extension answers, VS Code draws the last ones as mere text."""
        self.lenses.locator("a").filter(has_text=spaced(text)).first.click()

    def expect_file(self, name):
        expect(self._window.tab).to_contain_text(f"{name} (review)")
