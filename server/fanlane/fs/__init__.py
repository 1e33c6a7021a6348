"""File-system work that follows no link and takes folders of any depth.

`Folder` is the one handle on a directory, and reading, removing and overlays are built on it. The package is given
paths. It knows nothing of snapshots, lanes or runs.
"""
