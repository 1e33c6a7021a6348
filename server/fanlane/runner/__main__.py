"""The runner's process."""

import os
import sys

if __name__ == "__main__":
    handover = sys.stdin.read()
    # Some editors end a server's whole process tree, so the runner must not stay in it.
    if pid := os.fork():
        print(pid, flush=True)
        os._exit(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    from fanlane.runner.drive import main

    main(handover)
