"""Timers of the kernel, which hold a runner to its lanes' time limits when its own loop cannot.

Lanes go on working and spending while their runner is stopped, so one timer continues it. The other kills a runner
that hangs. Its sandboxes end with it, and its lanes are recovered.
"""

import ctypes
import signal
import struct
import sys
import time

LONGEST_STOP_SECONDS = 30
_GRACE_SECONDS = 20


class Watchdog:
    def __init__(self) -> None:
        self._continuing, self._killing = _Timer(signal.SIGCONT), _Timer(signal.SIGKILL)

    def expect(self, seconds: float) -> None:
        """The runner has a time limit to enforce in that many seconds."""
        self._continuing.set(min(max(seconds, 1), LONGEST_STOP_SECONDS))
        self._killing.set(max(seconds, 0) + _GRACE_SECONDS)


class _Timer:
    """Python's own timers cannot choose their signal. Off Linux lanes are on another machine, which ends them."""

    def __init__(self, number: int) -> None:
        self._library, self._id = None, ctypes.c_void_p()
        if sys.platform == "linux":
            libc = ctypes.CDLL(None)
            library = libc if hasattr(libc, "timer_create") else ctypes.CDLL("librt.so.1")
            event = struct.pack("Pii", 0, number, 0).ljust(64, b"\0")  # A sigevent, with SIGEV_SIGNAL.
            if library.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(self._id)) == 0:
                self._library = library

    def set(self, seconds: float) -> None:
        if self._library:
            whole, part = divmod(min(seconds, 1e9), 1)
            self._library.timer_settime(self._id, 0, struct.pack("4l", 0, 0, int(whole), int(part * 1e9)), None)
