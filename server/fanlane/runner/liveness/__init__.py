"""Notices a runner that has died or hung, and recovers its lanes."""
