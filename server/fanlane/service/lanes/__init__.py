"""Verbs on whole lanes: steering, following up, reading, keeping and discarding."""
