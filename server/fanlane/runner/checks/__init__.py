"""Runs the project's check command in sandboxes, and caches the results."""
