"""Replays the change between two releases, and asks a compiler or checker whether each hunk with its needs is whole."""
