"""HTTP to the server, for agents and for the client: one try at each call, with a deadline."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar
from urllib.parse import urlencode, urlsplit

import requests
from pydantic import BaseModel, ValidationError

from benchmark.core import limits
from benchmark.core.errors import LabError, UserError
from benchmark.core.protocol.addresses import is_loopback
from benchmark.core.protocol.client_messages import Hashes, Problem

M = TypeVar("M", bound=BaseModel)

_CONNECT_SECONDS = 3
_ANSWER_SECONDS = 60
_STORED_BYTES_A_SECOND = 5e6


class Unreachable(LabError):
    """The server did not answer, or could not serve.

    The request may have been carried out all the same.
    """


class Outage(Unreachable):
    """The server answers that its database or its storage is away or full."""


class ServerFault(LabError):
    """The server met a fault of its own, which the same request would meet again."""


class Refused(UserError):
    def __init__(self, message: str, status: int, code: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class Connection:
    """May be shared by threads.

    `token` is asked at each call, since a server that starts later may write it.
    """

    def __init__(self, url: str, token: Callable[[], str | None]) -> None:
        self.url = url.rstrip("/")
        self._token = token
        self._local = threading.local()

    def get(
        self,
        path: str,
        gives: type[M],
        parameters: Mapping[str, Any] | None = None,
        seconds: float = 0,
    ) -> M:
        return self._read(self._request("GET", path, seconds, params=parameters), gives)

    def post(
        self, path: str, gives: type[M], message: BaseModel | None = None, seconds: float = 0
    ) -> M:
        body = b"{}"
        if message:
            # A spec travels as its author wrote it: a default that is spelled out would count as
            # written.
            body = message.model_dump_json(exclude_unset=True, by_alias=True).encode()
        return self._read(self.send(path, body, seconds), gives)

    def send(self, path: str, body: bytes, seconds: float = 0) -> requests.Response:
        return self._request(
            "POST", path, seconds, data=body, headers={"Content-Type": "application/json"}
        )

    def upload(
        self,
        paths: Mapping[str, Path],
        on_progress: Callable[[str, int, int], None] = lambda sha256, sent, size: None,
    ) -> None:
        """Send those files, given by hash, that the server does not have."""
        if not paths:
            return
        missing = self.post("/api/v1/files/missing", Hashes, Hashes(hashes=list(paths)))
        for sha256 in missing.hashes:
            self._put_file(sha256, paths[sha256], on_progress)

    def _put_file(
        self, sha256: str, path: Path, on_progress: Callable[[str, int, int], None]
    ) -> None:
        size = path.stat().st_size
        # The answer comes once the file is safe in the server's storage, which takes longer the
        # larger it is.
        seconds = _ANSWER_SECONDS + size / _STORED_BYTES_A_SECOND
        with path.open("rb") as file:
            body: _Upload | bytes = b""
            if size:
                body = _Upload(file, size, lambda sent: on_progress(sha256, sent, size))
            self._request("PUT", f"/api/v1/files/{sha256}", seconds, data=body)

    def download(self, sha256: str) -> Iterator[bytes]:
        return self.stream(f"/api/v1/files/{sha256}")

    def stream(self, path: str, parameters: Mapping[str, Any] | None = None) -> Iterator[bytes]:
        with (
            self._request("GET", path, 0, params=parameters, stream=True) as answer,
            self._reaching(),
        ):
            yield from answer.iter_content(2**20)

    def _request(self, method: str, path: str, seconds: float, **options: Any) -> requests.Response:
        query = urlencode(options.get("params") or {}, doseq=True)
        if len(f"{path}?{query}") > limits.ADDRESS_BYTES:
            most = limits.ADDRESS_BYTES >> 10
            raise UserError(f"A query may have {most} KiB at most. Ask for fewer values at a time.")
        # While a body is being sent, the first of the two limits applies to each write.
        connect = _ANSWER_SECONDS if method == "PUT" else _CONNECT_SECONDS
        with self._reaching():
            answer = self._session().request(
                method,
                self.url + path,
                auth=self._authorize,
                timeout=(connect, seconds or _ANSWER_SECONDS),
                allow_redirects=method == "GET",
                **options,
            )
        if answer.status_code < 300:
            return answer
        try:
            problem = Problem.model_validate_json(answer.content)
        except ValidationError:
            raise self._foreign_error(answer) from None
        if answer.status_code == 500:
            raise ServerFault(problem.error)
        if answer.status_code > 500:
            raise Outage(problem.error)
        raise Refused(problem.error, answer.status_code, problem.code)

    def _foreign_error(self, answer: requests.Response) -> LabError | Refused:
        """For an answer that is not the API's own: a proxy's, a bucket's, or another program's."""
        status = f"{answer.status_code} {answer.reason}"
        if answer.status_code in (413, 414):
            said = f"A proxy before {self.url} refuses so large a request ({status})."
            return Refused(said, answer.status_code)
        moved = f", to {answer.headers['Location']}" if answer.is_redirect else ""
        said = f"The server at {self.url} answers {status}{moved}."
        # A bucket's 500 passes, and is meant to be tried again.
        if answer.status_code == 500 and not _is_presigned(answer.url):
            return ServerFault(f"{said} See its log.")
        if answer.status_code >= 500:
            return Unreachable(f"{said} See its log.")
        return Unreachable(f"{said} Is AILAB_SERVER the address of an ailab server?")

    def _read(self, answer: requests.Response, gives: type[M]) -> M:
        try:
            return gives.model_validate_json(answer.content)
        except ValidationError:
            raise Unreachable(
                f"{self.url} does not answer as an ailab server does. Check AILAB_SERVER."
            ) from None

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        token = self._token()
        if token:
            request.headers["Authorization"] = f"Bearer {token}"
        return request

    def _session(self) -> requests.Session:
        if not hasattr(self._local, "session"):
            self._local.session = _Session()
            # A proxy has no business with a server on this machine.
            self._local.session.trust_env = not is_loopback(urlsplit(self.url).hostname or "")
            self._local.session.verify = os.environ.get("REQUESTS_CA_BUNDLE") or True
        session: requests.Session = self._local.session
        return session

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except requests.RequestException as error:
            raise Unreachable(self._explain(error)) from None

    def _explain(self, error: requests.RequestException) -> str:
        target = getattr(error.request, "url", "")
        if _is_presigned(target):
            bucket = urlsplit(target).netloc
            return f"Cannot download from {bucket}, where the server keeps its files."
        if isinstance(error, requests.exceptions.SSLError):
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                return f"The certificate of {self.url} is not trusted. Set REQUESTS_CA_BUNDLE."
            return (
                f"{self.url} does not answer in HTTPS. "
                "If it serves plain HTTP, use http:// in AILAB_SERVER."
            )
        if isinstance(error, requests.exceptions.ChunkedEncodingError):
            return f"The answer of {self.url} broke off. Try again, or see its log."
        if isinstance(error, requests.Timeout):
            return f"The server at {self.url} does not answer. Check it, or set AILAB_SERVER."
        return (
            f"Cannot reach the server at {self.url}. "
            "Start it with `ailab serve`, or set AILAB_SERVER."
        )


class _Session(requests.Session):
    def should_strip_auth(self, old_url: str, new_url: str) -> bool:
        """The token is not for the bucket, even where a proxy serves it under the server's name."""
        if _is_presigned(new_url):
            return True
        return bool(super().should_strip_auth(old_url, new_url))  # type: ignore[no-untyped-call]


def _is_presigned(url: str) -> bool:
    return "X-Amz-Signature=" in url


class _Upload:
    """A body of known length that is read in large pieces, and says how far it has got."""

    def __init__(self, file: IO[bytes], size: int, on_progress: Callable[[int], None]) -> None:
        self._file = file
        self._size = size
        self._on_progress = on_progress

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[bytes]:
        self._on_progress(0)
        while piece := self._file.read(min(2**20, self._size - self._file.tell())):
            yield piece
            self._on_progress(self._file.tell())
