"""Finds where the user's own agents send their model calls, so that a lane's go there and nowhere else.

One module reads each agent's settings, and `payments` makes credentials of what they find. A project's files are read
only to refuse what they name.
"""
