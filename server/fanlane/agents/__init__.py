"""Finds coding agents, sets them up in a lane's home, and holds one turn of conversation with them in a sandbox.

It never knows a real key, how a sandbox is made, or what becomes of a lane's changes.
"""
