"""Small logs of every format, and a short way to ask what was read from one."""

from pathlib import Path

from benchmark.core.results.result import Result

LOGS = {
    path.stem: path.read_text(encoding="utf-8")
    for path in sorted(Path(__file__).with_name("logs").iterdir())
}


def results(parsed, metric="latency", type="NET", **subject):
    wanted = {"metric": metric, "type": type} | subject
    return [
        Result.of(m)
        for m in parsed.measurements
        if all(getattr(m, key) == wanted[key] for key in wanted)
    ]


def one(parsed, metric="latency", type="NET", **subject):
    (result,) = results(parsed, metric, type, **subject)
    return result
