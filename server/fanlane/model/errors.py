"""The failures that a user is told about, as opposed to bugs."""


class FanlaneError(Exception):
    """Something could not be done. The message names the cause, then the fix."""

    exit_code = 1


class UsageError(FanlaneError):
    """The arguments or the configuration are wrong."""

    exit_code = 2
