"""Skipping for want of a system service or an optional runtime, which CI turns into a failure."""

import os
from pathlib import Path

import pytest


def need(present, reason):
    """Unless `present`, skip with the reason, or fail where AILAB_REQUIRE_SERVICES is set."""
    if present:
        return
    if os.environ.get("AILAB_REQUIRE_SERVICES"):
        pytest.fail(f"CI must provide this: {reason}", pytrace=False)
    pytest.skip(reason)


def android_files(abi):
    """The folder with Android's own `system` and a `libonnxruntime.so`, which CI does not have."""
    if "AILAB_ANDROID_ROOT" not in os.environ:
        pytest.skip("AILAB_ANDROID_ROOT is not set")
    return Path(os.environ["AILAB_ANDROID_ROOT"]) / abi
