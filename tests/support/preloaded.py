"""Runs the command line in a fork of a process that has its modules loaded, which are most of a command's time.

It is for the commands with which a test sets up and looks. Those that a test is about start as the user's do.
"""

import gc
import importlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from functools import cache

MODULES = ("cli.app", "cli.confirming", "cli.watching", "service.admin.trusting", "service.start.starting")
MODULES += ("service.review.listing", "views.comparison")
READ_AT_THE_START = ("PYTHON", "LC_", "LD_", "TZ", "SSL_")


def suits(env):
    return env.get("LANG") == "C.UTF-8" and not any(name.startswith(READ_AT_THE_START) for name in env)


def run(arguments, cwd, env, timeout):
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors, socket.socket(socket.AF_UNIX) as asking:
        asking.settimeout(timeout)
        asking.connect(_server()[0])
        socket.send_fds(asking, [b"."], [out.fileno(), errors.fileno()])
        asking.sendall(json.dumps([arguments, str(cwd), {name: os.fspath(env[name]) for name in env}]).encode())
        asking.shutdown(socket.SHUT_WR)
        status = int(asking.recv(16))
        out.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(arguments, status, out.read(), errors.read())


@cache
def _server():
    """Its address, and its process, which ends with this one."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("")  # An abstract address, in the tests' own network namespace.
        listener.listen()
        command, pipe = [sys.executable, "-P", __file__, str(listener.fileno())], subprocess.PIPE
        process = subprocess.Popen(
            command, env={"LANG": "C.UTF-8"}, stdin=pipe, stdout=subprocess.DEVNULL, pass_fds=[listener.fileno()]
        )
        return listener.getsockname(), process


def _load():
    from fanlane.model.hunk import Hunk
    from fanlane.model.lane import Lane
    from fanlane.model.run import RunFacts
    from fanlane.runner.launch import Handover
    from fanlane.store.codec import prepare

    for name in MODULES:
        importlib.import_module(f"fanlane.{name}")
    prepare(RunFacts, Lane, Hunk, Handover)
    gc.freeze()


def _next_in_a_fork(listener):
    """Returns only in the process that is to run a command. Its parent tells the caller how it ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            if not (command := os.fork()):
                return connection
            connection.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(command, 0)[1]))
            os._exit(0)
        connection.close()
    sys.exit()


def _become(connection):
    streams = [os.open(os.devnull, os.O_RDONLY), *socket.recv_fds(connection, 1, 2)[1]]
    with connection, connection.makefile() as request:
        sys.argv, cwd, env = json.load(request)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)


if __name__ == "__main__":
    from fanlane.cli import main

    _load()
    with socket.socket(fileno=int(sys.argv[1])) as listener:
        _become(_next_in_a_fork(listener))
    main()
