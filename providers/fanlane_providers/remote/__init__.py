"""Sandboxes on machines that share no file system with this one.

A backend only keeps a container and opens one byte stream to a program in it. Files, programs and the ways out all
go over that stream. Nothing here may know a key, or trust what comes back.
"""
