"""What a runner says when it cannot go on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

# Where in its own source a runtime failed, which tells the user nothing.
_SOURCE_LINE = re.compile(r"(?:OpenCV\(\S+\) )?(?<!\S)/\S+\.(?:cc|cpp|h|hpp):\d+:? (?:error: )?")


class Refusal(Exception):
    """The model or an option is at fault. The message is one line for the user."""


@contextmanager
def refusing(what: str, cure: str = "") -> Iterator[None]:
    """Turn whatever a runtime raises into a Refusal. Their native errors share no base class but Exception."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        cause = (
            _SOURCE_LINE.sub("", " ".join(str(error).split())).rstrip(".") or type(error).__name__
        )
        raise Refusal(f"{what}: {cause}. {cure}".rstrip()) from None
