"""Starts a runner, and hands it the keys through a pipe."""

import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass

from fanlane.model.errors import FanlaneError
from fanlane.model.network import Credential
from fanlane.model.run import Lease
from fanlane.store.codec import encode
from fanlane.store.home import Home
from fanlane.store.store import Store


@dataclass(frozen=True, repr=False)
class Secrets:
    keys: Mapping[str, str]
    credentials: Mapping[str, Credential]
    """With their sources, which the store leaves out: a command's text can hold a key."""
    environ: Mapping[str, str]


@dataclass(frozen=True, repr=False)
class Handover:
    home: Home
    lease: Lease
    descriptor: int
    secrets: Secrets


def launch(store: Store, lease: Lease, descriptor: int, secrets: Secrets) -> None:
    """The runner drives the lanes that name this lease. If it does not start, they are recovered like a dead one's."""
    keyless = {
        name: value
        for name, value in secrets.environ.items()
        if not any(key in value for key in secrets.keys.values() if len(key) >= 8)
    }
    log = store.home.runner_log(lease.run)
    with log.open("ab") as errors:
        # -E and -P: nothing in the environment or in a folder can put other code in fanlane's place.
        starter = subprocess.Popen(
            [sys.executable, "-E", "-P", "-m", "fanlane.runner", lease.run],
            cwd="/",
            env=keyless,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            pass_fds=[descriptor],
            start_new_session=True,
        )
    printed, _ = starter.communicate(encode(Handover, Handover(store.home, lease, descriptor, secrets)).encode())
    if starter.returncode:
        raise FanlaneError(f"The runner did not start. For the reason, see {log}")
    store.runs.set_pid(lease, int(printed.split()[-1]))
