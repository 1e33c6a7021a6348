"""Decides which of the user's files must stay out of a sandbox: secrets, and files that hold a guarded key."""
