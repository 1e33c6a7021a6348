"""fanlane's own web pages, on the wire."""

from fanlane.pages.tickets import once
from fanlane.protocol import wire


def page(title: str, url: str) -> wire.Page:
    return wire.Page(title=title, url=url, launch_url=once(url))
