import pytest

from benchmark.core.results.throughput import batch_size


@pytest.mark.parametrize(
    ("params", "size"),
    [
        ({"batch": 8, "threads": 4}, 8),
        ({"Batch-Size": "16"}, 16),
        ({"batch": 2, "batch_size": 2}, 2),
        ({"batch": 2, "batch_size": 4}, None),
        ({"n_batch": 512, "batches": 3}, None),
        ({"batch_size": 16, "data_size": 4096}, None),
        *(({"batch": value}, None) for value in (0, -1, 1.5, True, "auto")),
    ],
)
def test_a_batchs_size_is_never_guessed(params, size):
    assert batch_size(params) == size
