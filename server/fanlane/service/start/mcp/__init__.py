"""Finds the MCP servers in the user's own agents' settings, and makes of each what a lane can safely be given.

A project's files are read only to name what they define.
"""
