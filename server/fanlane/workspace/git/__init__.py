"""Reads git's data: the user's repository through git, and a lane's `.git` as untrusted bytes."""
