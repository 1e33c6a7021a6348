"""Everything that outlives a process: facts in SQLite, contents as git blobs. It decides nothing."""
