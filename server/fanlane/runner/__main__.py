"""The runner's process. `SpawnedRunner` starts it, and later sends it its work through a socket."""

import contextlib
import gc
import os
import socket

from fanlane import loading

_OBJECTS_PER_COLLECTION = 50_000
"""At Python's own 700, collecting takes a tenth of a run's time."""

if __name__ == "__main__":
    # Some editors end a server's whole process tree, so the runner must not stay in it.
    if pid := os.fork():
        print(pid, flush=True)
        os._exit(0)
    loading.begin()
    channel = socket.socket(fileno=os.dup(0))
    os.dup2(2, 1)
    os.dup2(2, 0)
    with contextlib.suppress(Exception):  # `main` meets the same error, and can write it to the log.
        from fanlane.runner.drive import warm_up

        warm_up()
    loading.end(_OBJECTS_PER_COLLECTION)
    with channel, channel.makefile("rb") as stream:
        descriptors = socket.recv_fds(channel, 1, 2)[1]
        work = stream.read()
    if work:
        lock, log = descriptors
        os.set_inheritable(lock, False)
        os.dup2(log, 1)
        os.dup2(log, 2)
        os.close(log)

        from fanlane.runner.drive import main

        main(work.decode())
    gc.freeze()  # Python would walk every module's objects once more, only to exit.
