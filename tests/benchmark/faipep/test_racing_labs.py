from concurrent.futures import ThreadPoolExecutor

import requests

from tests.benchmark.faipep.tools import benchmarks

LABS, KINDS, JOBS = 8, ["k0", "k1", "k2"], 300


def test_eight_labs_that_race_for_300_jobs_get_each_once(lab):
    def caller(role):
        session = requests.Session()
        session.auth, session.trust_env = ("anyone", lab.token(role)), False

        def call(action, **fields):
            answer = session.post(
                f"{lab.url}/benchmark/",
                {"action": action, "job_queue": "race", **fields},
                timeout=60,
            )
            assert answer.ok, answer.text
            return answer.json().get("values")

        return call

    client, handed_out = caller("user"), []
    for number in range(JOBS // len(KINDS)):
        client(
            "add",
            identifier=300_300,
            devices=",".join(KINDS),
            benchmarks=benchmarks(f"net{number}"),
        )

    def serve(number):
        call, name = caller("agent"), f"racer{number}"
        hashes = ",".join(f"{name}-{kind}" for kind in KINDS)
        while claimed := call("claim", claimer=name, devices=",".join(KINDS), hashes=hashes):
            handed_out.extend(job["id"] for job in claimed)
            call("run", claimer=name, ids=",".join(str(job["id"]) for job in claimed))
            for job in claimed:
                call("done", id=job["id"], status="DONE", result="{}")

    with ThreadPoolExecutor(LABS) as pool:
        list(pool.map(serve, range(LABS)))
    jobs = client("status", identifier=300_300)
    assert sorted(handed_out) == [job["id"] for job in jobs] and len(jobs) == JOBS
    assert {job["status"] for job in jobs} == {"DONE"}
