"""Names for submissions that their users did not name, and the seeds that follow from a name."""

import hashlib
import os
import secrets


def new_identifier() -> str:
    return identifier_of(secrets.token_hex(8))


def identifier_of(digest: str) -> str:
    """Twelve digits that follow from a hexadecimal digest.

    FAI-PEP's tools need digits, and so many cannot be taken for a job's number.
    """
    return str(10**11 + int(digest, 16) % (9 * 10**11))


def coin_seed(identifier: str | None = None) -> int:
    """The seed of the coin that orders a comparison's pairs.

    A named submission gets the same seed each time, so that sending it again makes no second job.
    It has 32 bits, which every reader of JSON keeps exactly.
    """
    if not identifier:
        return secrets.randbits(32)
    digest = hashlib.sha256(os.fsencode(identifier)).hexdigest()
    return int(digest[:8], 16)
