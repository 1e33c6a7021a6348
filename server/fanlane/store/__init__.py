"""Everything that fanlane remembers: facts in SQLite, contents in a private object store, and where files live.

It decides nothing, and knows neither sandboxes nor front ends.
"""
