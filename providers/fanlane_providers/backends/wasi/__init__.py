"""Runs WASI modules with Wasmtime, each in a process of its own. It needs no namespace, and has no shell."""
