"""Comments and message boxes, as a person uses them."""

import base64

from playwright.sync_api import expect

PASTE = """(box, [name, encoded]) => {
    const clipboardData = new DataTransfer();
    const bytes = Uint8Array.from(atob(encoded), each => each.charCodeAt(0));
    clipboardData.items.add(new File([bytes], name, {type: "image/png"}));
    box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
}"""


def paste_image(box, content):
    """A headless browser has no clipboard that holds images."""
    box.evaluate(PASTE, ["image.png", base64.b64encode(content).decode()])


def chips(page):
    return page.get_by_role("list", name="Attachments").locator(".chip")


class Comments:
    def __init__(self, window):
        self._window = window
        self._threads = window.page.locator(".review-widget:visible")
        self.box = self._threads.locator(".monaco-editor.focused")
        self.count = window.page.locator('[id="fanlane.fanlane.comments"]')

    def thread(self, text):
        return self._threads.filter(has_text="not sent yet").filter(has_text=text)

    def write(self, text):
        """Into the box that has just been opened."""
        expect(self.box).to_be_visible()
        self._window.page.keyboard.insert_text(text)
        self._window.press("Control+Enter")
        expect(self.thread(text)).to_be_visible()
        expect(self.box).to_have_count(0)

    def click(self, text, button):
        self.thread(text).locator(".review-comment").hover()
        self.thread(text).get_by_role("button", name=button).click()
