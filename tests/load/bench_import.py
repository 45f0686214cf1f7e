"""Times `ailab import` on a dump of FAI-PEP's results, whose size must not raise its memory."""

import json
import random
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.rig.lab import AILAB, Lab

SERIES, SAMPLES = 100, 50


def write_dump(path, reports):
    generator = random.Random(reports)
    with path.open("w") as file:
        for number in range(reports * SERIES):
            report, series = divmod(number, SERIES)
            values = json.dumps([generator.uniform(10, 20) for _ in range(SAMPLES)])
            fields = {
                "user_identifier": f"{reports}-{report}",
                "model": "net",
                "time": 1_600_000_000 + report,
            }
            fields |= {
                "type": f"ID_{series}_Conv_y" if series else "NET",
                "metric": "latency",
                "values": values,
            }
            item = {
                "model": "benchmark.benchmarkresult",
                "pk": number,
                "fields": fields | {"unit": "us"},
            }
            file.write((", " if number else "[") + json.dumps(item))
        file.write("]")


def main():
    with tempfile.TemporaryDirectory() as folder, Lab(folder) as lab:
        lab.start_server()
        for reports in (100, 1000):
            write_dump(path := Path(folder, "dump.json"), reports)
            started, peak = time.monotonic(), 0
            process = psutil.Popen([*AILAB, "import", path], env=lab.env, stdout=subprocess.DEVNULL)
            while process.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)
                time.sleep(0.05)
            assert process.returncode == 0
            seconds, rows = time.monotonic() - started, reports * SERIES
            print(
                f"{rows:,} rows, {path.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s, "
                f"{rows / seconds:,.0f} rows/s, "
                f"client peak {peak / 1e6:.0f} MB (target: the same at any size)"
            )


if __name__ == "__main__":
    main()
