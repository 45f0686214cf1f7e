import pytest

from benchmark.history import scan
from tests.rig.api import latency, plan


@pytest.fixture
def run(api):
    """Runs a job that measures `value`, and gives the job."""
    api.report()
    builds = iter(range(1000))

    def run(value=100, name="tiny", **fields):
        job = api.new_job(plan(name, build=next(builds)), **fields)
        attempt = api.take()
        operator = latency(1, 2, net_name=name, scope="operator", type="Conv")
        whole = latency(value, net_name=name, identifier="t")
        api.store(whole, operator, attempt=attempt, who="agent")
        api.update(attempt, logs=[{"sequence": 0, "text": "a line\n"}])
        api.finish(attempt)
        scan.scan_new_results()
        return job

    return run


@pytest.fixture
def medians(api):
    def medians(query="", **options):
        found = api.get(f"results?scope=net&sort=id&{query}", **options)["results"]
        return [result["p50"] for result in found]

    return medians
