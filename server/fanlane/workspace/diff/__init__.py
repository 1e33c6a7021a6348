"""Finds what a lane changed against its snapshot, and what the user has changed since."""
