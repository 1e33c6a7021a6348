"""What leaves the process: the CLI's JSON, the editors' messages, and the words and tables that both show.

It turns the service's values into these. It never reads or writes anything, and knows neither LSP nor a terminal.
"""
