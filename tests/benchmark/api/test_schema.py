"""No request makes the server fail.

No agent is attached, so no plan that is made up here is ever run.
For a longer run:

    export AILAB_FUZZ_EXAMPLES=200 AILAB_FUZZ_SEED=2
    pytest tests/benchmark/api/test_schema.py --timeout 0
"""

import json
import os
from collections import Counter

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.db import transaction
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error

from benchmark.core import patterns
from benchmark.core.protocol.agent_messages import PROTOCOL
from tests.rig.api import device, latency, plan

EXAMPLES = int(os.environ.get("AILAB_FUZZ_EXAMPLES", "4"))
SEED = int(os.environ.get("AILAB_FUZZ_SEED", "1"))


def test_requests_made_from_the_served_schema_get_no_500(transactional_db, api):
    api.report(who="admin")
    job = api.new_job()
    known = {
        "job": job,
        "number": api.get("submissions?user_identifier=s1")["id"],
        "attempt": api.take("admin"),
    }
    config = schemathesis.Config.from_dict({"generation": {"with-security-parameters": False}})
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema", WSGIHandler(), config=config)
    _allow_any_text(schema.raw_schema)
    headers, statuses = {"Authorization": f"Bearer {api.token('admin')}"}, Counter()

    def send(case):
        for given_values in (case.query, case.body):
            if isinstance(given_values, dict) and _is_long_wait(given_values.get("wait")):
                given_values["wait"] = 0.01
        # Every other request names something that exists.
        if statuses.total() % 2:
            case.path_parameters = {
                name: known.get(name, value) for name, value in case.path_parameters.items()
            }
        answer = case.call_and_validate(headers=headers, checks=[not_a_server_error])
        statuses[answer.status_code] += 1

    operations = [found.ok() for found in schema.get_all_operations()]
    for operation in operations:
        cases = operation.as_strategy(GenerationMode.POSITIVE) | operation.as_strategy(
            GenerationMode.NEGATIVE
        )
        limits = settings(
            max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
        )
        seed(SEED)(limits(given(cases)(lambda case: send(case))))()
    print(f"{len(operations)} operations: {dict(statuses)}")
    assert len(operations) > 20
    assert statuses[200] and statuses[400] and not statuses[401]


def _allow_any_text(part):
    """Text takes seconds to draw from these two patterns.

    Without them, what they forbid is sent too.
    """
    if isinstance(part, dict):
        if part.get("pattern") in (patterns.NO_NUL, patterns.ONE_LINE):
            del part["pattern"]
        part = list(part.values())
    for inner in part if isinstance(part, list) else ():
        _allow_any_text(inner)


def _is_long_wait(value):
    try:
        return 0.01 < float(value) <= 3600
    except (TypeError, ValueError, OverflowError):
        return False


# JSON text that a generator which follows the schema seldom or never writes.
AWKWARD = [r'"a\u0000"', r'"\ud800"', "9" * 30, "9" * 400, "NaN", "-1e999"]
MORE_AWKWARD = [
    "null",
    '""',
    "-1",
    str(2**31),
    str(2**63 - 1),
    "1e308",
    "[" * 190 + "]" * 190,
    f'"{"é" * 4000}"',
]
HOLE = "<hole>"
SUBJECT = {"identifier": "t", "net_name": "n", "type": "NET", "params": {"p": 1}}
REVISION = {"commit": "c", "branch": "b", "commit_time": "2020-01-01T00:00:00Z"}
TEST = {
    "iter": 1,
    "timeout": 1,
    "env": {"A": "b"},
    "own": {"key": [1]},
    "inputs": {"x": {"shapes": [[1]]}},
}
BUDGET = latency(1, statistic="p50", value=1, limit=2, at_most=True, broken=False)
BODIES = {
    "submissions": {
        "user_identifier": "new",
        "devices": ["box"],
        "plans": [
            {"cells": [plan(**TEST)["cells"][0] | {"params": {"p": 1}, "default_args": {"d": 1}}]}
        ],
        **REVISION,
    },
    "/benchmark/store-result": {
        "results": [latency(1, 2, launches=[2], calls=1, info_string="i", **SUBJECT)],
        "device": "d",
        "time": "2020-01-01T00:00:00Z",
        "conditions": {"c": 1},
        **REVISION,
    },
    "agent/report": {
        "protocol": PROTOCOL,
        "name": "admin",
        "session": "s",
        "devices": [
            device("b", facts={"memory": 1, "tags": ["t"]}, readings={"battery": 1}, advice="a")
        ],
    },
    "agent/claim": {"name": "admin", "session": "s", "holding": [1], "stopping": [1]},
    "attempts/{attempt}": {
        "logs": [{"sequence": 0, "text": "t"}],
        "outcome": {
            "status": "DONE",
            "error": "e",
            "cells": [SUBJECT | {"status": "DONE"}],
            "budgets": [BUDGET],
        },
    },
}
# Whatever is taken in has to come out again.
READS = {
    "submissions": ["jobs", "/benchmark/jobs/{newest}"],
    "/benchmark/store-result": ["results", "/benchmark/visualize"],
    "agent/report": ["devices", "/benchmark/devices"],
    "agent/claim": [],
    "attempts/{attempt}": ["jobs", "/benchmark/jobs/{newest}"],
}


def with_a_hole(value):
    """The value once for each scalar in it, and once for each mapping with one more key."""
    if isinstance(value, dict):
        yield value | {HOLE: 1}
        for key, item in value.items():
            yield from (value | {key: holed} for holed in with_a_hole(item))
    elif isinstance(value, list):
        yield from ([holed, *value[1:]] for holed in with_a_hole(value[0]))
    else:
        yield HOLE


@pytest.mark.parametrize("route", BODIES)
def test_an_awkward_value_anywhere_is_refused_or_can_be_read_back(api, route):
    api.report(device("a"), device("b"), who="admin")
    api.new_job()
    attempt = api.take("admin")
    path, faults = route.format(attempt=attempt), []

    def send(text):
        with transaction.atomic():
            try:
                status = api.call("POST", path, text.encode(), who="admin", status=None).status_code
                assert status < 500
                if status < 300:
                    read_back()
            except Exception as error:
                status = faults.append(f"{error!r:.200} from {text:.600}")
            transaction.set_rollback(True)
        return status

    def read_back():
        if route == "submissions":
            assert api.claim("admin", holding=[attempt])["assignments"]
        for read in READS[route]:
            api.call("GET", read.format(newest="{" in read and api.get("jobs")["jobs"][0]["id"]))

    assert send(json.dumps(BODIES[route])) in (200, 204), faults
    for body in with_a_hole(BODIES[route]):
        for awkward in AWKWARD + (MORE_AWKWARD if EXAMPLES > 10 else []):
            send(json.dumps(body).replace(f'"{HOLE}"', awkward))
    assert not faults, "\n".join(faults[:10])
