"""The agent that runs in a VM or in a container on another machine, and the wire over which the host commands it.

It needs only the standard library of Python 3.11 and imports nothing outside this package, because its source is all
that a guest gets. `vm` and what it imports also avoid asyncio, json and re, which take an emulated guest seconds.
"""
