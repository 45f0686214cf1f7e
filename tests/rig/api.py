"""The server's API, called in the test's own process."""

import hashlib
import json

from benchmark.accounts import tokens
from benchmark.core.protocol.agent_messages import PROTOCOL


def plan(name="tiny", **test):
    return {
        "cells": [
            {"model": {"name": name}, "test": {"identifier": "t", "commands": ["true"], **test}}
        ]
    }


def device(hash="a", kind="box", **fields):
    return {"kind": kind, "hash": hash, "platform": "host", **fields}


def latency(*values, **fields):
    return {"metric": "latency", "unit": "us", "values": list(values), **fields}


class Api:
    """A caller is named by its role, with a suffix for a second: "user", "user-2", "agent"."""

    def __init__(self, client):
        self.client = client
        self._tokens = {}
        self._submissions = 0

    def token(self, who):
        if who not in self._tokens:
            self._tokens[who] = tokens.create(who, who.partition("-")[0])
        return self._tokens[who]

    def call(self, method, path, body=b"", who="user", status=200, **headers):
        path = path if path.startswith("/") else f"/api/v1/{path}"
        if who:
            headers["HTTP_AUTHORIZATION"] = f"Bearer {self.token(who)}"
        body = body if isinstance(body, bytes) else json.dumps(body)
        answer = self.client.generic(method, path, body, "application/json", **headers)
        assert status in (None, answer.status_code), answer.content
        return answer

    def get(self, path, **options):
        return self.call("GET", path, **options).json()

    def post(self, path, body=None, **options):
        answer = self.call("POST", path, {} if body is None else body, **options)
        return answer.json() if answer.content else None

    def report(self, *devices, who="agent", session="s", **fields):
        body = {
            "name": who,
            "session": session,
            "first": True,
            "protocol": PROTOCOL,
            "devices": list(devices or [device()]),
            **fields,
        }
        return self.post("agent/report", body, who=who)

    def claim(self, who="agent", session="s", status=200, **fields):
        return self.post(
            "agent/claim", {"name": who, "session": session, **fields}, who=who, status=status
        )

    def take(self, who="agent"):
        """Claim the one job that there is for the agent, and give its attempt."""
        (assignment,) = self.claim(who)["assignments"]
        return assignment["attempt"]

    def update(self, attempt, who="agent", status=204, **fields):
        return self.post(f"attempts/{attempt}", fields, who=who, status=status)

    def finish(self, attempt, state="DONE", error="", **options):
        return self.update(attempt, outcome={"status": state, "error": error}, **options)

    def submit(self, *plans, who="user", status=200, **fields):
        self._submissions += 1
        body = {
            "user_identifier": f"s{self._submissions}",
            "plans": list(plans or [plan()]),
            **fields,
        }
        return self.post("submissions", body, who=who, status=status)

    def new_job(self, *plans, **options):
        return self.submit(*plans, **options)["jobs"][0]["id"]

    def job(self, job):
        return self.get(f"jobs/{job}")

    def store(self, *results, who="user", status=200, **fields):
        return self.post(
            "/benchmark/store-result", {"results": list(results), **fields}, who=who, status=status
        )

    def results(self, query=""):
        return self.get(f"results?sort=id&{query}")["results"]

    def upload(self, content):
        sha256 = hashlib.sha256(content).hexdigest()
        self.call("PUT", f"files/{sha256}", content, status=204)
        return sha256
