"""The command line: arguments in, tables out. It decides nothing that an editor would have to decide too."""

import sys


def main() -> None:
    if sys.argv[1:] in (["lsp"], ["lsp", "--stdio"]):
        # An editor is waiting, and needs none of the argument parser.
        from fanlane.lsp.server import serve

        serve()
    else:
        from fanlane.cli.app import run

        run()
