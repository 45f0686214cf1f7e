import pytest
from django.urls import reverse

from benchmark.core.protocol import addresses


@pytest.mark.parametrize(
    ("path", "route"),
    [
        (addresses.VISUALIZE_PATH, "visualize"),
        (addresses.STORE_RESULT_PATH, "store-result"),
        (addresses.ACTIONS_PATH, "faipep-actions"),
    ],
)
def test_a_path_that_callers_know_is_that_of_its_route(path, route):
    assert path == reverse(route)
