"""Names for submissions that their users did not name, and the seeds that follow from a name."""

import hashlib
import os
import secrets


def new_identifier() -> str:
    return identifier_of(secrets.token_hex(8))


def identifier_of(digest: str) -> str:
    """Digits, as FAI-PEP's tools need, and too many to be taken for a job's number. `digest` is hexadecimal."""
    return str(10**11 + int(digest, 16) % (9 * 10**11))


def coin_seed(identifier: str | None = None) -> int:
    """A named submission gets the same coin each time, so that sending it again makes no second job.

    32 bits, which every reader of JSON keeps exactly.
    """
    return (
        int(hashlib.sha256(os.fsencode(identifier)).hexdigest()[:8], 16)
        if identifier
        else secrets.randbits(32)
    )
