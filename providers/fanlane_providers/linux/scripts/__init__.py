"""Programs that run on the host in a process of their own, as a process with threads cannot change namespaces.

They are on the path of every start, so they import little, and of this package only `guest.kernel`.
"""

import os
import sys

# Imported and not run as a file, so that Python uses its compiled copy.
_MAIN = "import sys; sys.path.append(sys.argv[1]); from {}.{} import main; main(*sys.argv[2:])"


def script(name: str) -> list[str]:
    packages = os.path.normpath(f"{os.path.dirname(__file__)}/../../..")
    return [sys.executable, "-I", "-S", "-c", _MAIN.format(__name__, name), packages]
