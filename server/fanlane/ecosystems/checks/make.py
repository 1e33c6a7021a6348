"""Reads a Makefile's targets."""

import re

from fanlane.ecosystems.checks.folder import Folder


def make_target(folder: Folder, name: str) -> str:
    """The target's rule with its recipe. Empty if there is none."""
    makefile = folder.text("GNUmakefile") or folder.text("makefile") or folder.text("Makefile")
    found = re.search(rf"^(?:[\w.-]+ +)*{name}(?: +[\w.-]+)*[ \t]*::?(?![:=]).*(?:\n\t.*)*", makefile, re.MULTILINE)
    return found[0] if found else ""
