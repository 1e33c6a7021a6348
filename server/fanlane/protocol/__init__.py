"""The schema of what leaves the process: the CLI's JSON, and the editors' commands and messages."""
