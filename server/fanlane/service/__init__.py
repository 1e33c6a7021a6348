"""The verbs that the command line and the language server both call.

Each takes a `Context`, blocks until it is done, and returns values. None prints, prompts or knows who is calling.
"""
