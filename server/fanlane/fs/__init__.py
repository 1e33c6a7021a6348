"""Safe file-system work: copying, removing and reading without following links, file locks, and running git.

It is given paths and open folders. It knows nothing of snapshots, lanes or runs.
"""
