"""The language server: buffers, diagnostics, progress and edits. It is the only part that knows LSP.

It decides nothing about hunks or lanes, and keeps nothing that a restart would lose.
"""
