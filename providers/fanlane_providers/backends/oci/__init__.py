"""Sandboxes of an OCI runtime that has a kernel of its own, so that the host sees neither processes nor sockets in it.

All that such a runtime must do is run one program with its input and output. That program starts the others, and
carries their streams and connections. This package must never trust what it says once a lane's program has run.
"""
