"""Podman behind an API socket, such as Podman Machine's on a Mac. It shares no folder with its containers."""
