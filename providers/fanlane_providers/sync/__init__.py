"""Sends folders to a machine that shares no file system with this one, and lays down the changes that come back.

It must never write outside a mount or through a link, whatever the other machine sends.
"""
