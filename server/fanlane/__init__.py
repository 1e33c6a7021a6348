"""Give one task to several coding agents, each in its own sandbox, and accept their work hunk by hunk."""
