"""A moment is the instant before one of the operations that change the disk. They are numbered from 0."""

import os
import signal
import warnings
from contextlib import contextmanager
from itertools import count

import pytest

from fanlane.fs.folder import Folder

OPERATIONS = [(os, name) for name in ("mkdir", "rmdir", "unlink", "rename", "replace", "symlink", "fsync", "fchmod")]
OPERATIONS += [(Folder, "create"), (Folder, "move"), (Folder, "exchange")]


@contextmanager
def happening(moment, event):
    calls, happened = count(), []

    def preceded(operation):
        def call(*arguments, **options):
            if next(calls) == moment:
                happened.append(moment)
                event()
            return operation(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for module, name in OPERATIONS:
            patch.setattr(module, name, preceded(getattr(module, name)))
        yield happened


def killed(moment, action, *arguments):
    """Runs the action in a child process. False if it finished before that moment came."""
    # The child takes no lock that another thread could hold.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        try:
            with happening(moment, lambda: os.kill(os.getpid(), signal.SIGKILL)):
                action(*arguments)
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0
