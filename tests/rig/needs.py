"""Skipping for want of a system service or an optional runtime, which CI turns into a failure."""

import os

import pytest


def need(present, reason):
    """Unless `present`, skip with the reason, or fail where AILAB_REQUIRE_SERVICES is set."""
    if present:
        return
    if os.environ.get("AILAB_REQUIRE_SERVICES"):
        pytest.fail(f"CI must provide this: {reason}", pytrace=False)
    pytest.skip(reason)
