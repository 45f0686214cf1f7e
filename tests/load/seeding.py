"""Fills an empty database with a year of made-up results, far faster than ingest would.

SQLite or PostgreSQL.
"""

import hashlib
import itertools
import json
import random
from dataclasses import dataclass
from datetime import timedelta

from django.core.management.color import no_style
from django.db import connection, transaction
from django.utils import timezone

from benchmark import models
from benchmark.core.results.statistics import summarize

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
USERS = ("ci", "ci", "ci", "nightly", "release")
# Each metric's unit, and its size beside the latency.
METRICS = {"latency": ("us", 1), "load_time": ("us", 7), "peak_memory": ("B", 4_000)}
OP_TYPES = ("Conv", "Relu", "Add", "Conv", "Gemm", "Transpose", "MaxPool")
BATCHES_PER_SUBMISSION = 10
BATCHES_WITH_SAMPLES = 200
_STATISTICS = (
    "mean",
    "trimmed_mean",
    "stdev",
    "MAD",
    "p0",
    "p10",
    "p50",
    "p90",
    "p95",
    "p99",
    "p100",
)


@dataclass(frozen=True)
class Seeded:
    """Values from the middle of the year, to filter by."""

    user_identifier: str
    commit: str
    day: str


def seed(results, operators=0, metrics=1):
    """Store about `results` rows.

    Each batch has `metrics` whole-model rows and `operators` operator rows.

    Every series steps up at two thirds of the year and has rare spikes. The OS build changes at one
    third.
    """
    count = results // (metrics + operators)
    cells = list(itertools.product(MODELS, DEVICES, THREADS))
    subjects = [("net", "NET", "", metric, *METRICS[metric]) for metric in list(METRICS)[:metrics]]
    for n in range(operators):
        op_type = OP_TYPES[n % len(OP_TYPES)]
        subjects.append(
            (
                "operator",
                f"block{n // 7}/{op_type}_{n}",
                op_type,
                "latency",
                "us",
                0.15 / (1 + n * 37 % 199),
            )
        )
    now = timezone.now()
    times = [now - timedelta(days=365) * (1 - (n + 1) / count) for n in range(count)]
    with transaction.atomic():
        if connection.vendor == "postgresql":
            # Checking the foreign keys would take longer than all the rest.
            connection.cursor().execute("SET LOCAL session_replication_role = replica")
        _insert(models.Series, _series(cells[:count], subjects))
        _insert(models.Batch, _batches(times))
        _insert(models.Result, _results(count, cells, subjects))
        _add_samples(count)
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(
                no_style(), [models.Series, models.Batch, models.Result]
            ):
                cursor.execute(statement)
            if connection.vendor == "postgresql":
                # Autovacuum would, in time.
                # Nothing does so for SQLite, so the pages must do without there.
                cursor.execute("ANALYZE")
    return middle()


def middle():
    batch = models.Batch.objects.get(pk=models.Batch.objects.latest("pk").pk // 2 + 1)
    return Seeded(batch.user_identifier, batch.commit, f"{batch.time:%F}")


def _series(cells, subjects):
    for pk, ((model, device, threads), subject) in enumerate(itertools.product(cells, subjects), 1):
        yield dict(zip(("scope", "type", "op_type", "metric", "unit"), subject, strict=False)) | {
            "id": pk,
            "digest": f"seeded-{pk}",
            "net_name": model,
            "identifier": model,
            "params": json.dumps({"threads": threads}),
            "framework": MODELS[model][0],
            "device": device,
            "device_hash": _digest(device)[:12].upper(),
        }


def _batches(times):
    conditions = [
        json.dumps(
            {"os": "Android 14", "build": build, "temperature_before": 31.5, "throttled": False}
        )
        for build in ("UQ1A.240105", "AP2A.240805")
    ]
    for n, time in enumerate(times):
        submission = n // BATCHES_PER_SUBMISSION
        stored_time = connection.ops.adapt_datetimefield_value(time)
        yield {
            "id": n + 1,
            "key": f"seeded-{n:057}",
            "user_identifier": str(10**11 + submission * 7_919_000_003 % (9 * 10**11)),
            "user": USERS[submission % len(USERS)],
            "commit": _digest(n // 100),
            "branch": "main",
            "commit_time": stored_time,
            "time": stored_time,
            "command": (
                "./benchmark_model --graph=model.tflite --num_threads=4 --warmup_runs=5 "
                "--num_runs=50"
            ),
            "conditions": conditions[n > len(times) / 3],
            "scanned": True,
        }


def _results(count, cells, subjects):
    chance = random.Random(0)
    shape = summarize(_samples(chance, 1))
    ratios = [(name, getattr(shape, name)) for name in _STATISTICS]
    for n in range(count):
        model, device, threads = cells[n % len(cells)]
        level = (
            MODELS[model][1]
            * DEVICES[device]
            * THREADS[threads]
            * (1.12 if n > count * 2 / 3 else 1)
        )
        level *= chance.gauss(1, 0.012) * (1.6 if chance.random() < 0.002 else 1)
        for place, (scope, *_, size) in enumerate(subjects):
            yield {name: ratio * level * size for name, ratio in ratios} | {
                "id": n * len(subjects) + place + 1,
                "batch_id": n + 1,
                "series_id": n % len(cells) * len(subjects) + place + 1,
                "scope": scope,
                "num_runs": shape.num_runs,
                "cv": shape.cv,
            }


def _add_samples(count):
    chance = random.Random(1)
    for result in models.Result.objects.filter(batch__gt=count - BATCHES_WITH_SAMPLES, scope="net"):
        values = _samples(chance, result.p50)
        models.Result.objects.filter(pk=result.pk).update(**dict(summarize(values)))
        models.Samples.objects.create(result=result, packed=models.Samples.pack(values))


def _samples(chance, median):
    return [median * (0.95 + 0.05 * chance.lognormvariate(0, 0.6)) for _ in range(200)]


def _digest(value):
    return hashlib.sha1(str(value).encode()).hexdigest()


def _insert(model, rows):
    """Rows are dicts with the same keys. Fields that they leave out get their defaults."""
    first = next(rows)
    fields = {field.attname: field for field in model._meta.concrete_fields}
    left_out = {
        name: field
        for name, field in fields.items()
        if name not in first and not field.has_db_default()
    }
    others = {
        name: field.get_db_prep_save(field.get_default(), connection)
        for name, field in left_out.items()
    }
    columns = ", ".join(
        connection.ops.quote_name(fields[name].column) for name in (*first, *others)
    )
    values = ((*row.values(), *others.values()) for row in itertools.chain([first], rows))
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {model._meta.db_table} ({columns}) FROM STDIN") as copy:
                for row in values:
                    copy.write_row(row)
        else:
            marks = ", ".join(["%s"] * (len(first) + len(others)))
            cursor.executemany(
                f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({marks})", values
            )
