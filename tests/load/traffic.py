"""Callers that make a real agent's and client's requests, at little cost to the shared cores."""

import json
import socket
import threading
import time
from contextlib import suppress

import psutil

from benchmark.core.protocol.agent_messages import PROTOCOL

PLAN = {"cells": [{"model": {"name": "tiny"}, "test": {"identifier": "t", "commands": ["true"]}}]}
_RESULT = {"net_name": "tiny", "metric": "latency", "unit": "us", "values": [7]}
_LEASE_THIRD = 10
_FACTS = {
    "model": "Pixel 8",
    "soc": "Tensor G3",
    "abis": ["arm64-v8a"],
    "os": "Android",
    "os_version": "14",
}


def device(serial, kind):
    return {"kind": kind, "hash": serial, "platform": "android", "facts": _FACTS}


class Caller:
    """One connection that is kept alive. http.client would cost a fifth of what the server does."""

    def __init__(self, lab, role="user"):
        self._socket = socket.create_connection(("127.0.0.1", lab.port), timeout=120)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._answers = self._socket.makefile("rb")
        self._headers = (
            f"Host: 127.0.0.1\r\nAuthorization: Bearer {lab.token(role)}\r\n"
            "Content-Type: application/json"
        )

    def send(self, method, path, body=b""):
        head = f"{method} {path} HTTP/1.1\r\n{self._headers}\r\nContent-Length: {len(body)}\r\n\r\n"
        self._socket.sendall(head.encode() + body)
        status, length = self._answers.readline(), 0
        if not status:
            raise ConnectionError("The server hung up.")
        while line := self._answers.readline().strip():
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
        content = self._answers.read(length)
        assert status.split()[1] in (b"200", b"204"), (path, status, content[:500])
        return content

    def get(self, path):
        return json.loads(self.send("GET", f"/api/v1/{path}"))

    def post(self, path, **body):
        path = path if path.startswith("/") else f"/api/v1/{path}"
        return json.loads(self.send("POST", path, json.dumps(body).encode()) or "null")

    def close(self):
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._answers.close()
        self._socket.close()


class SimulatedAgent:
    """Calls as lab_agent.service.agent does, for devices whose jobs take `job_seconds`.

    It has a report every third of a lease, one long poll, and for each job a thread with a
    connection of its own. `given` gains a job's id and the time whenever one arrives, and
    `finished` once its end has been stored.
    """

    def __init__(self, lab, name, kinds, given, finished, results=False, job_seconds=0):
        self._lab, self._given, self._finished = lab, given, finished
        self._results, self._job_seconds = results, job_seconds
        self._me = {"name": name, "session": "s"}
        self._devices = [device(f"{name}-{n}", kind) for n, kind in enumerate(kinds)]
        self._reporter, self._claimer = Caller(lab, "agent"), Caller(lab, "agent")
        self._held = set()
        self._stopped = threading.Event()
        self._reporter.post(
            "agent/report", **self._me, devices=self._devices, protocol=PROTOCOL, first=True
        )

    def start(self, phase=0):
        """`phase`, from 0 to 1, spreads many agents' reports and polls, as odd starts would."""
        for loop in (self._report, self._claim):
            threading.Thread(target=self._until_stopped, args=[loop, phase], daemon=True).start()

    def stop(self):
        self._stopped.set()
        self._reporter.close()
        self._claimer.close()

    def _until_stopped(self, step, *arguments):
        try:
            step(*arguments)
        except Exception:
            if not self._stopped.is_set():
                raise

    def _report(self, phase):
        pause = _LEASE_THIRD * (1 - phase)
        while not self._stopped.wait(pause):
            self._reporter.post(
                "agent/report", **self._me, devices=self._devices, protocol=PROTOCOL
            )
            pause = _LEASE_THIRD

    def _claim(self, phase):
        wait = _LEASE_THIRD * (1 - phase)
        while True:
            orders = self._claimer.post(
                "agent/claim", **self._me, holding=list(self._held), stopping=[], wait=wait
            )
            assert not orders["stop"], orders
            for assignment in orders["assignments"]:
                self._given.append((assignment["job"], time.perf_counter()))
                self._held.add(assignment["attempt"])
                threading.Thread(
                    target=self._until_stopped, args=[self._run, assignment], daemon=True
                ).start()
            if orders["retry_after"]:
                time.sleep(orders["retry_after"])
            wait = _LEASE_THIRD

    def _run(self, assignment):
        attempt, caller = assignment["attempt"], Caller(self._lab, "agent")
        caller.post(f"attempts/{attempt}")
        if self._stopped.wait(self._job_seconds):
            return
        if self._results:
            caller.post("/benchmark/store-result", attempt=attempt, results=[_RESULT])
        caller.post(
            f"attempts/{attempt}",
            logs=[{"sequence": 0, "text": "done\n"}],
            outcome={"status": "DONE"},
        )
        self._held.discard(attempt)
        self._finished.append((assignment["job"], time.perf_counter()))
        caller.close()


def cpu_seconds(*processes):
    """What the processes and their children, living or dead, have used."""
    total = 0
    for process in processes:
        parent = psutil.Process(process.pid)
        for member in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += sum(member.cpu_times()[:4])
    return total
