"""What the tests of several binaries share."""

MACE = {"format": "mace", "outputs": {"out/prob:0": [1, 3]}}
MACE_INPUTS = {"in:0": {"shapes": [[1, 3]]}, "mask": {"shapes": [[1, 2000]]}}


def mean_latencies(done):
    means = []
    for batch in done.batches:
        for result in batch.results:
            if result.scope == "net" and result.metric == "latency":
                means.append(round(result.statistics().mean))
    return means
