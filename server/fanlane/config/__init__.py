"""Reads the user's config.toml and a project's fanlane.toml, and keeps the second from widening the first.

It knows no agent, provider or credential by name, and does not decide whether a project is trusted.
"""
