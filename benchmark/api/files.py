"""Uploads and downloads."""

from functools import partial

from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request

from benchmark.api.endpoint import Endpoint, answer, documented
from benchmark.core.protocol.client_messages import Hashes
from benchmark.models import Role
from benchmark.storage import CHUNK_BYTES, files


class MissingFiles(Endpoint):
    writers = (Role.USER, Role.AGENT)

    @documented("missing_files", Hashes, Hashes)
    def post(self, request: Request) -> HttpResponse:
        """Which of these files have to be uploaded."""
        return answer(Hashes(hashes=files.missing(self.body(Hashes).hashes)))


class File(Endpoint):
    writers = (Role.USER, Role.AGENT)

    @documented("download_file", OpenApiTypes.BINARY)
    def get(self, request: Request, sha256: str) -> HttpResponseBase:
        """A file's bytes, or a redirect to them."""
        return files.download(sha256, request.query_params.get("name", ""))

    @documented("upload_file", None, {"application/octet-stream": OpenApiTypes.BINARY}, status=204)
    def put(self, request: Request, sha256: str) -> HttpResponse:
        """Upload a file under its SHA-256. The request needs a Content-Length."""
        files.check_size(int(request.META.get("CONTENT_LENGTH") or 0))
        read_chunk = partial(request._request.read, CHUNK_BYTES)
        files.receive(iter(read_chunk, b""), sha256)
        return HttpResponse(status=204)
