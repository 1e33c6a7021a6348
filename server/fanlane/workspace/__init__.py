"""Snapshots of a project, the lanes' copies of them, and the changes that come back.

It never knows a run, an agent or a backend, never writes to the project, and never trusts what a lane wrote.
"""
