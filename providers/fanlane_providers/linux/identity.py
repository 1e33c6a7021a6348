"""Who a sandbox's programs are."""

import os

# In a range that neither useradd nor systemd hands out.
STAND_IN = 61000


def stand_in() -> int | None:
    """The user and group that take root's place, on the host as well as inside. Any other caller stays who they are."""
    return STAND_IN if os.geteuid() == 0 else None


def user_and_group() -> tuple[int, int]:
    return stand_in() or os.geteuid(), stand_in() or os.getegid()


def lend(descriptor: int) -> None:
    """Lets the sandbox open a pipe or terminal again by name, as `> /dev/stderr` does."""
    if stand_in():
        os.fchown(descriptor, STAND_IN, STAND_IN)


def describe() -> str:
    if stand_in():
        return f"uid {STAND_IN}, which stands in for root; the files it writes belong to root"
    return f"uid {os.geteuid()}, the calling user"
