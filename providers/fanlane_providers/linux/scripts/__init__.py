"""Programs that run on the host in a process of their own, as a process with threads cannot change namespaces.

They are on the path of every start, so they import little, and nothing of this package.
"""

import sys
from pathlib import Path


def script(name: str) -> list[str]:
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name(f"{name}.py"))]
