"""A lane's folder: its own writable view of a snapshot, and the dependencies that it installed."""
