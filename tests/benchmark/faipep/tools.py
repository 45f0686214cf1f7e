"""FAI-PEP's client and lab, as far as the server can tell."""

import base64
import hashlib
import json
from urllib.parse import urlencode

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.rig.api import Api

KIND = "SM-X1-9.0-28"


def benchmarks(name="net", model=None, info=None, **test):
    tests = [{"identifier": "{ID}", "metric": "delay", "commands": ["{program} --iter 3"], **test}]
    content = {
        "model": {"name": name, "format": "caffe2", "files": {}, **(model or {})},
        "tests": tests,
    }
    return json.dumps(
        {"benchmark": {"filename": "a.json", "content": content}, "info": info or {"treatment": {}}}
    )


def series(name="NET", **fields):
    return {f"{name} latency": {"type": name, "metric": "latency", "unit": "ms", **fields}}


def row(name="NET", numbers=None, values=None, control_values=None, **normal):
    names = {
        "user_identifier": "7",
        "identifier": "0",
        "net_name": "net",
        "platform": "null",
        "platform_hash": "s1",
    }
    names |= {"type": name, "metric": "latency", "unit": "ms"} if name else {"metric": "delay"}
    vectors = {
        key: given
        for key, given in (("values", values), ("control_values", control_values))
        if given
    }
    return {
        "int": {"time": 1_700_000_000, **(numbers or {})},
        "normal": names | normal,
        "normvector": vectors,
    }


def logs(*rows, **more):
    entries = [
        {"category": "oss", "line_escape": False, "message": json.dumps(row)} for row in rows
    ]
    return {"access_token": "", "logs": json.dumps(entries), **more}


class Pep(Api):
    """FAI-PEP sends the token as HTTP Basic's password. A lab's claimer is its caller's name."""

    def login(self, who):
        basic = who and base64.b64encode(f"anyone:{self.token(who)}".encode()).decode()
        return {"HTTP_AUTHORIZATION": f"Basic {basic}"} if who else {"HTTP_HOST": "127.0.0.1"}

    def act(self, action, who="user", expect=200, **fields):
        form = urlencode(
            {"table": "t", "job_queue": "aibench_interactive", "action": action, **fields}
        )
        answer = self.client.post(
            "/benchmark/", form, "application/x-www-form-urlencoded", **self.login(who)
        )
        assert answer.status_code == expect, answer.content
        assert answer.json()["status"] == ("success" if expect == 200 else "error")
        return answer.json().get("values" if expect == 200 else "error")

    def lab(self, action, who="agent", **fields):
        named = {} if action in ("done", "update_log", "status") else {"claimer": who}
        return self.act(action, who, **named | fields)

    def send(self, name, content):
        answer = self.client.post(
            "/upload/", {"file": SimpleUploadedFile(name, content)}, **self.login("user")
        )
        return f"http://testserver/{answer.json()['path']}"

    def add(self, identifier=7, devices=KIND, spec=None, **fields):
        return self.act(
            "add", identifier=identifier, devices=devices, benchmarks=spec or benchmarks(), **fields
        )

    def offer(self, who="agent", hashes="s1", devices=KIND, **fields):
        return self.lab("claim", who, devices=devices, hashes=hashes, **fields)

    def running(self, who="agent", hashes="s1"):
        """Claim and start the one job that there is, and give its id."""
        (job,) = self.offer(who, hashes)
        self.lab("run", who, ids=job["id"])
        return job["id"]

    def done(self, job, result=None, status="DONE", **fields):
        return self.lab("done", id=job, status=status, result=json.dumps(result or {}), **fields)

    def states(self, identifier=7):
        return [job["status"] for job in self.act("status", identifier=identifier)]

    def record(self, job):
        return self.act("get", ids=job)[0]

    def report_rows(self, *rows, who="agent", **options):
        return self.post("/benchmark/store-result", logs(*rows), who=who, **options)

    def stored(self, query=""):
        return self.results(f"scope=all&{query}")


def observer(value, name="NET", metric="latency", marker="Caffe2Observer "):
    """Shell text that prints a sample. `value` may be shell text too."""
    names = f'"type": "{name}", "metric": "{metric}", "unit": "us"'
    return f"""echo '{marker}{{{names}, "value": '{value}'}}'"""


def write_script(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(["#!/bin/sh", *lines, ""]))
    path.chmod(0o755)
    return path


def write_json(path, document):
    path.write_text(json.dumps(document))
    return path


def md5(content):
    return hashlib.md5(content).hexdigest()
