"""Fills an empty database with a year of made-up results, far faster than ingest would.

The database, SQLite or PostgreSQL, makes the batches and the results itself.
"""

import hashlib
import itertools
import random
import time
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from django.core.management.color import no_style
from django.db import connection, transaction

from benchmark import models
from benchmark.core.results.keys import branch_key, work_key
from benchmark.core.results.measurement import Subject
from benchmark.core.results.statistics import STATISTICS, UNITLESS, summarize
from benchmark.db import raw_sql

# Each model's framework, and its latency in us on the fastest device.
MODELS = {
    "mobilenet_v2": ("tflite", 4_100),
    "mobilenet_v3_small": ("tflite", 1_900),
    "efficientnet_lite0": ("tflite", 6_800),
    "shufflenet": ("onnx", 3_200),
    "squeezenet1.1": ("onnx", 3_900),
    "resnet50": ("onnx", 31_000),
    "all-MiniLM-L6-v2": ("onnx", 12_500),
    "deeplab_v3": ("executorch", 44_000),
    "whisper_tiny_encoder": ("executorch", 58_000),
    "yolov8n": ("executorch", 26_000),
}
DEVICES = {
    "Pixel-8-14-34": 1,
    "SM-S918B-14-34": 1.1,
    "Pixel-6a-14-34": 1.7,
    "SM-G950U-7.0-24": 3.9,
    "rpi5": 2.6,
}
THREADS = {1: 2.7, 4: 1}
# Each metric's unit, and its size beside the latency. Any further metrics are counters.
METRICS = {"latency": ("us", 1), "load_time": ("us", 7), "peak_memory": ("B", 4_000)}
OP_TYPES = ("Conv", "Relu", "Add", "Conv", "Gemm", "Transpose", "MaxPool")
BATCHES_PER_SUBMISSION = 10
# Each has one submission in 49 of its own month.
TOPIC_BRANCHES = 12
# The newest whole-model results, which are all that a chart of samples draws.
RESULTS_WITH_SAMPLES = 600
_YEAR = 365 * 86400
_COMMAND = "./benchmark_model --graph=model.tflite --num_threads=4 --warmup_runs=5 --num_runs=50"
_SERIES_FIELDS = (
    *("id", "digest", "work_key", "net_name", "identifier", "params", "framework", "group"),
    *("device", "device_hash", "scope", "type", "op_type", "metric", "unit"),
)


@dataclass(frozen=True)
class Seeded:
    """Values from the middle of the year, to filter by."""

    user_identifier: str
    commit: str
    day: str


class _Cell(NamedTuple):
    phone: int
    variant: int
    model: str
    device: str
    threads: int


class _Quantity(NamedTuple):
    scope: str
    type: str
    op_type: str
    metric: str
    unit: str
    # Beside the model's latency.
    size: float


def seed(results, operators=0, metrics=1, phones=1, variants=1):
    """Store about `results` rows, from `phones` devices of each kind.

    Each model comes in so many `variants`. Each batch has `metrics` whole-model rows and
    `operators` operator rows. Every series steps up at two thirds of the year and has rare spikes.
    The OS build changes at one third.
    """
    count = results // (metrics + operators)
    combinations = itertools.product(range(phones), range(variants), MODELS, DEVICES, THREADS)
    cells = [_Cell(*combination) for combination in combinations][:count]
    quantities = _quantities(metrics, operators)
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # Checking the foreign keys would take longer than all the rest.
            cursor.execute("SET LOCAL session_replication_role = replica")
        _add_series(cursor, cells, quantities)
        with _indexed_afterwards(cursor, models.Batch, models.Result):
            _add_batches(cursor, count)
            _add_results(cursor, count, len(cells), len(quantities))
        _add_samples()
        filled = [models.Series, models.Batch, models.Result]
        for statement in connection.ops.sequence_reset_sql(no_style(), filled):
            cursor.execute(statement)
    if connection.vendor == "postgresql":
        # Autovacuum would, in time. Nothing does so for SQLite, so the pages must do without there.
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE" if connection.in_atomic_block else "VACUUM ANALYZE")
    return middle()


def middle():
    batch = models.Batch.objects.get(pk=models.Batch.objects.latest("pk").pk // 2 + 1)
    return Seeded(batch.user_identifier, batch.commit, f"{batch.time:%F}")


def _quantities(metrics, operators):
    counters = [(f"counter_{n}", ("count", n)) for n in range(len(METRICS), metrics)]
    quantities = []
    for metric, (unit, size) in [*METRICS.items(), *counters][:metrics]:
        quantities.append(_Quantity("net", "NET", "", metric, unit, size))
    for n in range(operators):
        op_type = OP_TYPES[n % len(OP_TYPES)]
        name = f"block{n // 7}/{op_type}_{n}"
        size = 0.15 / (1 + n * 37 % 199)
        quantities.append(_Quantity("operator", name, op_type, "latency", "us", size))
    return quantities


def _add_series(cursor, cells, quantities):
    """Each series' typical value goes into the temporary table `levels`."""
    series = []
    levels = []
    for number, cell in enumerate(cells):
        framework, latency = MODELS[cell.model]
        latency *= DEVICES[cell.device] * THREADS[cell.threads]
        params = {"threads": cell.threads}
        name = f"{cell.model}_v{cell.variant}".removesuffix("_v0")
        subject = Subject(net_name=name, identifier=name, params=params, metric="any")
        work = work_key(framework, "", cell.device, subject.key.test)
        serial = hashlib.sha1(f"{cell.device} {cell.phone}".encode()).hexdigest()[:12].upper()
        names = (work, name, name, params, framework, "", cell.device, serial)
        for place, (*subject_fields, size) in enumerate(quantities, start=1):
            pk = len(series) + 1
            series.append((pk, f"seeded-{pk}", *names, *subject_fields))
            levels.append((number, place, pk, subject_fields[0], latency * size))
    raw_sql.insert(models.Series, _SERIES_FIELDS, series)
    cursor.execute(
        """CREATE TEMPORARY TABLE levels (
            cell bigint, place bigint, series bigint, scope text, level double precision,
            PRIMARY KEY (cell, place))"""
    )
    cursor.executemany("INSERT INTO levels VALUES (%s, %s, %s, %s, %s)", levels)


@contextmanager
def _indexed_afterwards(cursor, *tables):
    """Building an index at once is several times quicker than row by row."""
    editor = connection.schema_editor()
    indexes = [(table, index) for table in tables for index in table._meta.indexes]
    for _, index in indexes:
        cursor.execute(f"DROP INDEX {index.name}")
    yield
    for table, index in indexes:
        cursor.execute(str(index.create_sql(table, editor)))


def _add_batches(cursor, count):
    seconds = f"{int(time.time()) - _YEAR} + (n + 1) * {_YEAR} / {count}"
    build = f"CASE WHEN n > {count // 3} THEN 'AP2A.240805' ELSE 'UQ1A.240105' END"
    # As on real devices, few batches have the same conditions as those before them.
    conditions = f"""'{{"os": "Android 14", "build": "' || {build} || '", "throttled": false, '
        || '"temperature_before": 3' || (n % 7) || '.' || (n % 997) || '}}'"""
    if connection.vendor == "postgresql":
        moment = f"to_timestamp({seconds})"
        conditions = f"({conditions})::jsonb"
    else:
        moment = f"datetime({seconds}, 'unixepoch')"
    submission = f"(n / {BATCHES_PER_SUBMISSION})"
    branch = "CASE"
    key = "CASE"
    for month in range(TOPIC_BRANCHES):
        is_topic = f"{submission} % 49 = 7 AND n * {TOPIC_BRANCHES} / {count} = {month}"
        branch += f" WHEN {is_topic} THEN 'topic-{month}'"
        key += f" WHEN {is_topic} THEN {branch_key(f'topic-{month}')}"
    cursor.execute(
        f"""
        INSERT INTO benchmark_batch (
            id, "key", user_identifier, "user", "commit", branch, branch_key, commit_time, "time",
            side, model_hash, command, conditions, graph_format, scanned
        )
        WITH RECURSIVE numbers (n) AS (
            SELECT CAST(0 AS bigint) UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count}
        )
        SELECT
            n + 1,
            '{"seeded-":0<54}' || (1000000000 + n),
            CAST(100000000000 + {submission} * 7919000003 % 900000000000 AS text),
            CASE {submission} % 5 WHEN 3 THEN 'nightly' WHEN 4 THEN 'release' ELSE 'ci' END,
            MD5(CAST(n / 100 AS text)) || '0badcafe',
            {branch} ELSE 'main' END, {key} ELSE {branch_key("main")} END,
            {moment}, {moment}, '', '', '{_COMMAND}', {conditions}, '', TRUE
        FROM numbers"""
    )


def _add_results(cursor, count, cells, per_batch):
    shape = summarize(_samples(random.Random(0), 1))
    noise = "(0.98 + batch.id * batch.id % 1009 / 25000.0)"
    step = f"CASE WHEN batch.id > {count * 2 // 3} THEN 1.12 ELSE 1 END"
    spike = "CASE WHEN batch.id % 499 = 0 THEN 1.6 ELSE 1 END"
    figures = []
    for name in STATISTICS:
        figure = getattr(shape, name)
        figures.append(f"{figure}" if name in UNITLESS else f"{figure} * level * factor")
    # The limit keeps the database from working out the factor anew for each statistic.
    cursor.execute(
        f"""
        INSERT INTO benchmark_result (
            id, batch_id, series_id, scope, "time", branch_key, info_string, {", ".join(STATISTICS)}
        )
        SELECT
            (batch.id - 1) * {per_batch} + place, batch.id, series, scope, "time", branch_key, '',
            {", ".join(figures)}
        FROM (
            SELECT id, "time", branch_key, CAST({noise} * {step} * {spike} AS float) AS factor
            FROM benchmark_batch batch LIMIT {count}
        ) batch CROSS JOIN levels WHERE cell = (batch.id - 1) % {cells}"""
    )
    cursor.execute("DROP TABLE levels")


def _add_samples():
    chance = random.Random(1)
    newest = models.Result.objects.filter(scope="net").order_by("-pk")
    for result in list(newest[:RESULTS_WITH_SAMPLES]):
        values = _samples(chance, result.p50)
        raw_sql.update(result, **dict(summarize(values)))
        models.Samples.objects.create(result=result, packed=models.Samples.pack(values))


def _samples(chance, median):
    return [median * (0.95 + 0.05 * chance.lognormvariate(0, 0.6)) for _ in range(200)]
