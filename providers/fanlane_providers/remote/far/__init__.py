"""The porter: what runs in a container on the far machine, as its root, around the sandbox.

Its source is sent at each connection and run by the image's python3. So it needs only Python 3.11's own library, and
must never import from outside this package.
"""
