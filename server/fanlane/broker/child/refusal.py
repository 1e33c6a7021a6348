"""A decision not to pass something on."""

from http import HTTPStatus


class Denied(Exception):
    """The lane and its log are told the reason, so it names the fix."""

    def __init__(self, reason: str, status: HTTPStatus = HTTPStatus.FORBIDDEN) -> None:
        super().__init__(reason)
        self.status = status
