"""A second run under one --id."""

from tests.rig.lab import SAMPLE, write_spec


def test_stored_numbers_are_called_so_and_again_measures_anew(lab, tmp_path):
    value = tmp_path / "value"
    counting = SAMPLE.replace("7", f"'$(cat {value})'")
    arguments = ["run", write_spec(tmp_path, counting), "--id", "every-night"]

    def run(number, *options):
        value.write_text(str(number))
        (job,) = lab.json(*arguments, *options)["jobs"]
        (latency,) = [result for result in job["results"] if result["metric"] == "latency"]
        return latency["p50"], job["reused"]

    assert run(1) == (1, False)
    assert run(2) == (1, True)
    assert run(3, "--again") == (3, False)
    assert run(4) == (3, True)
    said = lab.ailab(*arguments).stderr
    ended = lab.client.jobs(user_identifier="every-night")[0].ended_at.astimezone()
    assert f"Its numbers are stored ones, from {ended:%F %R}" in said
    assert "add --again" in said


def test_a_cancelled_job_is_not_said_to_have_stored_numbers(lab, tmp_path):
    arguments = ["run", write_spec(tmp_path, "sleep 600"), "--id", "cancelled-step"]
    lab.ailab(*arguments, "--no-wait")
    lab.ailab("cancel", "cancelled-step")
    repeat = lab.ailab(*arguments, status=3)
    assert "did not finish. To measure anew, add --again." in repeat.stderr
    assert "stored" not in repeat.stdout + repeat.stderr
