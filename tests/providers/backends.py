"""A test runs on bubblewrap and Podman unless it says otherwise."""

import pytest

on_every_backend = pytest.mark.parametrize("backend", ["bubblewrap", "podman", "gvisor"])
