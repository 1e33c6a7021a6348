"""Patches that come from outside. They are untrusted, and are applied to values, never to files."""
