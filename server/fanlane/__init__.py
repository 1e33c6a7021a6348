"""Give one task to several coding agents, each in its own sandbox, and accept their work hunk by hunk."""

COLLECTION_THRESHOLD = 50_000
"""For `gc.set_threshold`. At Python's own 700, collecting takes a tenth of a command's time, and stalls keystrokes."""
