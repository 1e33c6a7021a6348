"""fanlane's own web pages, on the loopback and behind a token.

`server` serves any routes. `stream` is the page that shows a desktop, and `rfb` decides what of a viewer's gets through
to it. The package is given routes and connections. It knows nothing of runs or sandboxes.
"""
