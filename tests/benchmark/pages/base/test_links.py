from django.test.utils import override_script_prefix
from django.urls import reverse

from benchmark.pages.base.links import cached_reverse


def test_cached_reverse_gives_what_reverse_gives():
    for prefix in ("/", "/lab/"):
        with override_script_prefix(prefix):
            assert cached_reverse("queue") == reverse("queue") == f"{prefix}benchmark/queue"
            for number in (0, 7, 987654321):
                assert cached_reverse("job-log", number) == reverse("job-log", args=[number])
