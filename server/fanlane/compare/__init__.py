"""Judges lanes: reads test results, decides what else to run, and ranks lanes and patches.

It never starts a sandbox or opens a store or a file: callers hand in contents, and a way to run a command.
"""
