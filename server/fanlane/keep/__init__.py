"""The ways of keeping a lane's work: written into the project, or as a branch, a folder, a worktree or a patch.

It is given changes and their contents. It knows nothing of runs, hunks or the database, and runs nothing of a lane's.
"""
