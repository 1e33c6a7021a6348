"""Patches that come from outside. They are untrusted, and are applied to a scratch index, never to files."""
