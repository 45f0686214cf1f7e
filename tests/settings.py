"""The product's settings, in a home of the test run's own.

The database is in a file, so that threads can share it.
"""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="ailab-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in (
    "AILAB_SERVER",
    "AILAB_TOKEN",
    "AILAB_PUBLIC_URL",
    "AILAB_STORAGE_URL",
    "DATABASE_URL",
):
    os.environ.pop(_name, None)
os.environ["AILAB_HOME"] = _home
# Each lab locks devices within its own home. Else all tests would take turns on this host.
os.environ["AILAB_LOCK_DIR"] = "locks"
# The tests start hundreds of Python processes, which should not each compile the source anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Nor should each start numpy's threads, which spin for a tenth of a second.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# An agent or `doctor` outside the phone rig must not find, or start, this machine's adb server.
os.environ["ANDROID_ADB_SERVER_PORT"] = "1"
# Without this, boto3 asks the network for credentials that a test has not given it.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# Only this variable moves the tests to another database, so that they can never touch a real lab's.
if os.environ.get("AILAB_TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = os.environ["AILAB_TEST_DATABASE_URL"]

from ailab.settings import *  # noqa: E402, F403
from ailab.settings import DATABASES  # noqa: E402

os.environ.pop("DATABASE_URL", None)
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
