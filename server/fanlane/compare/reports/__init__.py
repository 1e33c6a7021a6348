"""Reads what test runners write. A lane wrote it, so it may be anything, and no reader may fail or run long on it."""
