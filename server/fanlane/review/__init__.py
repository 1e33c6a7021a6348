"""Cuts changes into hunks, places them in the project as it is now, and works out what accepting them gives.

It never touches a file, a database or an editor: contents come in as values, and go out as values.
"""
