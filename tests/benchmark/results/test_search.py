from urllib.parse import urlencode

import pytest

from tests.rig.api import latency


@pytest.mark.parametrize(
    "asked",
    [
        {"q": "сеть"},
        {"where": "model begins_with éC"},
        {"where": "model ends_with Ь_1"},
        {"where": "model contains _с"},
    ],
)
def test_searches_ignore_case_in_any_script(api, asked):
    api.store(latency(1, net_name="Éclair_СЕТЬ_1"), latency(2, net_name="eclair-СЕТИ-1"))
    assert [result["p50"] for result in api.results(urlencode(asked))] == [1]
