"""Runs specs in FAI-PEP's style on the host."""

import json
import time
from types import SimpleNamespace

import pytest

from ailab.cli.display.tables import show_summary
from ailab.client.local import run_local
from ailab.planning.plans import Work, check, plan
from benchmark.core.errors import UserError
from benchmark.core.jobs.plan import Plan
from lab_agent.execution.url_files import with_downloads
from tests.benchmark.faipep.tools import md5, observer, write_json, write_script


@pytest.fixture
def spec(tmp_path, home):
    def write(*tests, name="net", **model):
        tests = [{"identifier": "{ID}", "metric": "delay", **test} for test in tests]
        return write_json(
            tmp_path / f"{name}.json",
            {"model": {"name": name, "format": "caffe2", **model}, "tests": tests},
        )

    return write


@pytest.fixture
def echo(tmp_path):
    """A program that logs its arguments and reports their number."""
    return write_script(tmp_path / "echo.sh", 'echo "ARGS $*"', observer("$#"))


def run(work, status="DONE"):
    """The jobs, with what they printed."""
    log = []
    jobs = run_local(work, on_log=log.append).jobs
    assert {job.status for job in jobs} == {status}, [job.error for job in jobs]
    return jobs, "".join(log)


def found(job, metric="latency"):
    return {result.identifier: result.values for result in job.results if result.metric == metric}


def test_a_suites_meta_reaches_the_commands_and_results_of_its_members(spec, echo, tmp_path):
    spec({"arguments": "--a {iter}", "iter": 4}, name="one")
    spec({"command": "{program}"}, name="two", group="own")
    suite = {
        "meta": {"group": "CNN", "command_args": "--backend mkl"},
        "benchmarks": ["one.json", "two.json"],
    }
    jobs, log = run(
        plan(
            write_json(tmp_path / "suite.json", suite),
            program=echo,
            settings={"pep_extra_args": "-x"},
        )
    )
    assert [(job.name, job.results[0].group) for job in jobs] == [("one", "CNN"), ("two", "own")]
    assert "ARGS --a 4 --backend mkl -x\n" in log and "ARGS --backend mkl -x\n" in log


def test_old_inputs_make_a_test_for_each_shape(spec, echo, tmp_path):
    (tmp_path / "p.pb").write_text("net")
    old = {
        "inputs": {"data": {"shapes": [[1, 3], [2, 3]], "type": "float"}},
        "iter": 5,
        "warmup": 1,
    }
    path = spec(
        old | {"commands": {"caffe2": {"engine": "NNPACK"}}},
        files={"predict": {"location": "p.pb"}},
    )
    (job,), log = run(plan(path, program=echo))
    assert list(found(job)) == ["0", "1"]
    assert (
        "--warmup 1 --iter 5 --input_dims 2,3 --input data --input_type float --engine NNPACK\n"
        in log
    )


def test_every_placeholder_is_filled(spec, tmp_path, monkeypatch):
    write_script(tmp_path / "checkout/tool.sh", 'echo "TOOL $*"')
    monkeypatch.setenv("FAIPEPROOT", str(tmp_path / "checkout"))
    for name in ("model", "input"):
        (tmp_path / name).write_text(f"{name}-bytes ")
    program = write_script(tmp_path / "bench", 'cat "$1" "$2" > "$3"', observer(1))
    test = {
        "preprocess": {
            "commands": [
                "{FAIPEPROOT}/tool.sh {name} {per} {MAPPED} {unknown}",
                "touch {HOSTDIR}/made",
            ]
        },
        "commands": [
            "{program} {files.net} {input_files.in} {output_files.out}",
            "test -f {TGTDIR}out.txt -a -x {BUILDDIR}/bench "
            "&& echo ON {DEVICEHASH} {warmup} {iter} $FROM_ENV",
        ],
        "postprocess": {"commands": ["test -f {TEMPDIR}/made", "cat {output_files.out}"]},
        "input_files": {"in": {"filename": "in.bin", "location": "input"}},
        "output_files": {"out": {"filename": "out.txt", "location": "{TGTDIR}/out.txt"}},
        "platform_args": {"env": {"FROM_ENV": "{name}"}},
        "warmup": 2,
    }
    path = spec(
        test,
        files={"net": {"filename": "net.pb", "location": "model"}},
        total=10,
        per="{total}/{repeat}",
    )
    (job,), log = run(plan(path, program=program, settings={"MAPPED": "mapped"}))
    assert "TOOL net 10/1 mapped {unknown}\n" in log and "model-bytes input-bytes" in log
    assert f"ON {job.device_hash} 2 -1 net\n" in log

    monkeypatch.delenv("FAIPEPROOT")
    assert "Set FAIPEPROOT" in run(plan(path, program=program), "USER_ERROR")[0][0].error


def test_repeat_pools_the_passes_and_host_steps_run_around_them_in_order(spec):
    def note(word):
        return {"commands": [f"echo {word} >> {{HOSTDIR}}/order"]}

    test = {
        "preprocess": note("pre{INDEX}"),
        "commands": [observer("{INDEX}")],
        "postprocess": note("post{INDEX}"),
    }
    last = {"commands": ["echo ORDER $(cat {HOSTDIR}/order)", observer(0.75, metric="top1")]}
    (job,), log = run(plan(spec(test, repeat=2, preprocess=note("first"), postprocess=last)))
    assert "ORDER first pre0 post0 pre1 post1\n" in log
    assert (found(job), found(job, "top1")) == ({"0": [0, 1]}, {"0": [0.75]})


def test_cooldown_and_sleep_before_run_are_waited_for(spec):
    test = {"commands": [observer(1)], "platform_args": {"sleep_before_run": 0.2}}
    work, started = plan(spec(test, cooldown=0.3)), time.monotonic()
    run(work)
    assert time.monotonic() - started >= 0.5


@pytest.mark.parametrize(
    ("converter", "values"),
    [
        ({"name": "json_converter"}, [1, 2]),
        ({"name": "json_with_identifier_converter", "args": {"identifier": "MINE "}}, [2]),
    ],
)
def test_a_converter_says_which_lines_are_samples_in_the_output_or_in_a_file(
    spec, converter, values
):
    printed = f"{observer(1, marker='')}; {observer(2, marker='MINE ')}"
    output = {"out": {"filename": "out.txt", "converter": converter}}
    for path in (
        spec({"commands": [printed]}, converter=converter, name="printed"),
        spec(
            {"commands": [f"({printed}) > {{output_files.out}}"], "output_files": output},
            name="written",
        ),
    ):
        assert found(run(plan(path))[0][0]) == {"0": values}


def test_statistics_that_a_test_asks_for_are_shown(spec, capsys):
    test = {"commands": [f"{observer(0)}; {observer(1000)}"], "statistics": ["p99.9", "cv", "p50"]}
    (job,), _ = run(plan(spec(test)))
    assert json.loads(job.results[0].model_dump_json())["statistics"] == {
        "p99.9": pytest.approx(999),
        "cv": 1,
        "p50": 500,
    }
    show_summary(job.results)
    header, latency = capsys.readouterr().out.splitlines()[:2]
    assert "p99.9" in header and "999 us" in latency


def test_locations_are_urls_root_paths_or_relative_and_a_url_is_downloaded_once(
    spec, web, tmp_path
):
    (tmp_path / "root/a").mkdir(parents=True)
    for path, content in (
        (web.folder / "u", "1"),
        (tmp_path / "root/a/r", "2"),
        (tmp_path / "l", "3"),
    ):
        path.write_text(content)
    places = {"u": f"{web.url}/u", "r": "//a/r", "l": "l"}
    files = {
        key: {"filename": key, "location": places[key], "md5": md5(b"%d" % n)}
        for n, key in enumerate(places, 1)
    }
    path = spec({"commands": [observer("$(cat {files.u} {files.r} {files.l})")]}, files=files)
    for _ in range(2):
        assert found(run(plan(path, root=tmp_path / "root"))[0][0]) == {"0": [123]}
    assert web.seen == [("/u", None)]


def test_a_wrong_md5_of_a_download_gives_both_sums_and_leaves_the_spec_alone(spec, web):
    (web.folder / "u").write_text("1")
    path = spec({"commands": ["true"]}, files={"u": {"location": f"{web.url}/u", "md5": "0" * 32}})
    before = path.read_text()
    with pytest.raises(UserError, match=f"{'0' * 32}.*{md5(b'1')}"):
        plan(path)
    assert path.read_text() == before


def by_url(url, **entry):
    """Work as the server makes it of an `add` that names a URL."""
    model = {"name": "net", "files": {"u": {"location": url, **entry}}}
    cells = [
        {"model": model, "test": {"identifier": n, "commands": [observer("$(cat {files.u})")]}}
        for n in "ab"
    ]
    return Work([Plan(cells=cells)], {})


def test_an_agent_downloads_a_url_once_and_sends_no_login(web, home):
    (home / ".netrc").write_text("machine 127.0.0.1 login lab password secret\n")
    (web.folder / "u").write_text("5")
    for _ in range(2):
        assert found(run(by_url(f"{web.url}/u", md5=md5(b"5")))[0][0]) == {"a": [5], "b": [5]}
    assert web.seen == [("/u", None)]


def test_with_no_md5_an_agent_downloads_a_url_for_each_job(web, home):
    for value in (5, 6):
        (web.folder / "u").write_text(str(value))
        assert found(run(by_url(f"{web.url}/u"))[0][0]) == {"a": [value], "b": [value]}
    assert len(web.seen) == 2


def test_an_agent_that_runs_no_host_commands_downloads_nothing(web):
    (cell, _) = by_url(f"{web.url}/u").plans[0].cells
    with pytest.raises(UserError, match="--host-commands"):
        with_downloads(cell, SimpleNamespace(host_commands=False))
    assert web.seen == []


def test_a_download_that_is_wrong_or_missing_is_the_users_error(web, home):
    (web.folder / "u").write_text("5")
    error = run(by_url(f"{web.url}/u", md5="0" * 32), "USER_ERROR")[0][0].error
    assert "0" * 32 in error and md5(b"5") in error
    assert "404" in run(by_url(f"{web.url}/gone"), "USER_ERROR")[0][0].error


def test_what_is_not_honoured_is_named_by_check_and_in_the_log(spec, tmp_path):
    (tmp_path / "lib.so").touch()
    test = {"commands": [observer(1)], "degrade": {"cpu": 1}, "log_output": False}
    path = spec(
        test,
        framework="glow",
        libraries=[{"location": "lib.so", "target": "/system"}],
        converter={"name": "xml"},
    )
    for told in (" ".join(check(path)), run(plan(path))[1]):
        assert all(
            f'"{name}"' in told for name in ("degrade", "log_output", "glow", "target", "xml")
        )


def test_all_of_its_own_specs_pass_check(samples, home):
    specs = list((samples / "fai-pep-specs").rglob("*.json"))
    assert len(specs) == 66
    for path in specs:
        check(path)


def test_one_of_its_accuracy_specs_runs_once_its_scripts_and_programs_are_supplied(
    samples, home, tmp_path
):
    scripts = tmp_path / "checkout/libraries/python"
    write_script(scripts / "imagenet_test_map.py", "seq 500 > labels.txt")
    write_script(scripts / "classification_compare.py", 'cat "$4" > "${10}"')
    write_script(
        scripts / "aggregate_classification_results.py",
        observer('$(cat "$2"/* | wc -l)', metric="images"),
    )
    convert = write_script(tmp_path / "convert", 'cp "$2" "$4"')
    program = write_script(tmp_path / "bench", 'cp "${12}" softmaxout.txt', observer(1))
    document = json.loads(
        (
            samples / "fai-pep-specs/models/caffe2/squeezenet/squeezenet_accuracy_imagenet.json"
        ).read_text()
    )
    for entry in document["model"]["files"].values():
        entry |= {"location": "convert", "md5": ""}
    settings = {
        "FAIPEPROOT": str(tmp_path / "checkout"),
        "convert_image_to_tensor": str(convert),
        "IMAGENET_DIR": "x",
    }
    (job,), _ = run(
        plan(write_json(tmp_path / "accuracy.json", document), program=program, settings=settings)
    )
    assert (found(job), found(job, "images")) == ({"0": [1] * 10}, {"0": [500]})
