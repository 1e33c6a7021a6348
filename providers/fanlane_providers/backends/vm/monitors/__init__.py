"""The programs that drive each SDK, inside the jail. They import nothing of this package.

Each takes its settings as JSON, boots a VM whose agent reaches the socket `wire`, and lives as long as that VM. The
last line of its errors says why it ended.
"""
