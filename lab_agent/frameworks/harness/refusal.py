"""What the harness says when it cannot go on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

# Exit statuses, as the native runner has them.
NO_LIBRARY = 3
CANNOT_LOAD = 4
CANNOT_RUN = 5

# Where in its own source a runtime failed, which tells the user nothing.
_SOURCE_LINE = re.compile(r"(?:OpenCV\(\S+\) )?(?<!\S)/\S+\.(?:cc|cpp|h|hpp):\d+:? (?:error: )?")


class Refusal(Exception):
    """The model or an option is at fault. The message is one line for the user."""

    def __init__(self, message: str, status: int = CANNOT_LOAD) -> None:
        super().__init__(message)
        self.status = status


@contextmanager
def refusing(what: str, status: int) -> Iterator[None]:
    """Turn whatever a runtime raises into a Refusal. Their errors share no class but Exception."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        one_line = " ".join(str(error).split())
        cause = _SOURCE_LINE.sub("", one_line).rstrip(".") or type(error).__name__
        raise Refusal(f"{what}: {cause}.", status) from None
