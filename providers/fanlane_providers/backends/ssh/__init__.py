"""Podman on another machine, through the system's ssh. It must never accept a host key by itself."""
