from tests.rig.browser import chromium, page  # noqa: F401
