"""The ways in which the server refuses a request, beyond plain bad input."""

from benchmark.core.errors import UserError
from benchmark.core.protocol.agent_messages import LEASE_LOST


class RequestError(UserError):
    """An error that has an HTTP status of its own, and may have a code that clients act on."""

    http_status = 400
    code = ""


class Forbidden(RequestError):
    http_status = 403


class NotFound(RequestError):
    http_status = 404


class Conflict(RequestError):
    http_status = 409

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class LeaseLost(Conflict):
    def __init__(self, attempt: int) -> None:
        super().__init__(
            f"Attempt {attempt} holds no lease for this token, so it can write nothing.", LEASE_LOST
        )


class TooLarge(RequestError):
    http_status = 413
