"""Drives lanes to their end, in a detached process that outlives the editor or terminal that started it.

It takes its settings from the store, and reads no configuration. It never writes the user's project.
"""
