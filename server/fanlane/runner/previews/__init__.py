"""Starts the app of the base and of each lane in a sandbox, to photograph it or to show it live."""
