import hashlib

from benchmark.core import limits
from benchmark.models import StoredFile


def test_a_file_comes_back_only_as_a_download(api):
    sha256 = api.upload(b"<script>1</script>")
    answer = api.call("GET", f"files/{sha256}?name=a%0D%0Ab.html")
    assert b"".join(answer.streaming_content) == b"<script>1</script>"
    assert answer["Content-Type"] == "application/octet-stream"
    assert answer["Content-Disposition"] == 'attachment; filename="ab.html"'


def test_the_server_says_which_files_it_lacks(api):
    assert api.post("files/missing", {"hashes": [api.upload(b""), "1" * 64]}) == {
        "hashes": ["1" * 64]
    }


def test_bytes_that_do_not_match_their_hash_are_not_kept(api, settings):
    claimed = hashlib.sha256(b"whole file").hexdigest()
    error = api.call("PUT", f"files/{claimed}", b"whole", status=400).json()["error"]
    assert claimed in error
    assert hashlib.sha256(b"whole").hexdigest() in error
    assert not StoredFile.objects.exists()
    assert not list((settings.AILAB_HOME / "incoming").iterdir())


def test_a_file_past_the_limit_is_refused_before_it_is_read(api):
    api.call(
        "PUT", f"files/{'0' * 64}", b"x", status=413, CONTENT_LENGTH=str(limits.UPLOAD_BYTES + 1)
    )


def test_a_log_chunk_that_is_sent_twice_is_stored_once(api):
    api.report()
    job = api.new_job()
    attempt = api.take()
    for sequence, text in [(0, "a\n"), (0, "a\n"), (1, "b\n")]:
        api.update(attempt, logs=[{"sequence": sequence, "text": text}])
    log = api.get(f"jobs/{job}/log")
    assert (log["text"], log["complete"]) == ("a\nb\n", False)
    api.update(attempt, logs=[{"sequence": 2, "text": "c\n"}], outcome={"status": "DONE"})
    rest = api.get(f"jobs/{job}/log?after={log['cursor']}")
    assert (rest["text"], rest["complete"]) == ("c\n", True)


def test_a_log_past_its_limit_is_refused(api, monkeypatch):
    monkeypatch.setattr(limits, "LOG_BYTES", 5)
    api.report()
    job = api.new_job()
    attempt = api.take()
    api.update(attempt, logs=[{"sequence": 0, "text": "123"}])
    api.update(attempt, logs=[{"sequence": 1, "text": "456"}], status=413)
    assert api.get(f"jobs/{job}/log")["text"] == "123"


def test_artifacts_are_listed_with_their_job(api):
    api.report()
    job = api.new_job()
    attempt, artifact = api.take(), {"name": "t/out.txt", "sha256": api.upload(b"42")}
    api.update(attempt, artifacts=[artifact])
    api.update(attempt, artifacts=[artifact])
    api.update(attempt, artifacts=[{"name": "gone", "sha256": "2" * 64}], status=400)
    assert api.job(job)["artifacts"] == [artifact]
