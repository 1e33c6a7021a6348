"""Deciding on a run's work: listing hunks, accepting, rejecting, undoing, comparing and checking."""
