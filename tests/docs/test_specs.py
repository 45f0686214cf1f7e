"""Runs the manual's specs as they stand, with programs that only print what the specs ask about."""

import json

import pytest

from ailab.client.local import run_local
from ailab.planning.plans import plan
from tests.docs.manual import PAGES, blocks, name_of
from tests.rig.iphones import attach_iphones, iphone

SPECS = [
    (name_of(page), text)
    for page in PAGES
    for text in blocks(PAGES[page], "yaml")
    if "tests:\n" in text
]
# The others run on the host.
PLATFORMS = {
    "guides/write-a-spec.md": "android",
    "reference/specs.md": "android",
    "guides/probes.md": "android",
    "reference/probes.md": "android",
    "guides/ios.md": "ios",
}
MEASURED = [
    ("NET", "latency", "ms", 12),
    ("conv1", "latency", "ms", 1),
    ("NET", "tokens_per_second", "1/s", 20),
]
PRINTED = "\n".join(
    "PyTorchObserver "
    + json.dumps(dict(zip(("type", "metric", "unit", "value"), row, strict=True)))
    for row in MEASURED * 2
)


@pytest.mark.parametrize(("page", "text"), SPECS, ids=[page for page, _ in SPECS])
def test_a_spec_runs_and_keeps_its_budgets(page, text, tmp_path, monkeypatch, request):
    platform, program = PLATFORMS.get(page, "host"), tmp_path / "bench"
    if platform == "android":
        phone = request.getfixturevalue("rack").phone("Pixel 8", plugged=False)
        phone.set_props({"ro.product.cpu.abilist": "arm64-v8a"})
        phone.plug()
    attach_iphones(monkeypatch, tmp_path, iphone())
    program.write_text(
        f"print({PRINTED!r})" if "{python}" in text else f"#!/bin/sh\necho '{PRINTED}'\n"
    )
    program.chmod(0o755)
    (tmp_path / "mobilenet.tflite").write_bytes(b"\0\0\0\0TFL3")
    (tmp_path / "Build/Products").mkdir(parents=True)
    (tmp_path / "Build/Products/Benchmark.xctestrun").touch()
    model = (
        "" if "model:" in text else "model: {name: mobilenet, files: {graph: mobilenet.tflite}}\n"
    )
    (tmp_path / "spec.yaml").write_text(model + text)

    work = plan(
        tmp_path / "spec.yaml",
        program=program if "{program}" in text and "program:" not in text else None,
    )
    report = run_local(work, platform=platform, out=tmp_path / "out")
    (job,) = report.jobs
    assert (job.status, report.exit_status) == ("DONE", 0), job.error
    latencies = [
        result.mean for result in job.results if (result.type, result.metric) == ("NET", "latency")
    ]
    assert latencies == pytest.approx([12_000] * len(work.plans[0].cells))
    assert bool(job.outcome.budgets) == ("budget:" in text)
