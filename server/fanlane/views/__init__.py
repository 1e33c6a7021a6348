"""Turns the service's values into the words, tables and actions that both front ends show.

It never reads or writes anything, and knows neither LSP nor a terminal.
"""
