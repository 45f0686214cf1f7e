"""Files in an S3-compatible bucket."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from django.http import HttpResponseBase, HttpResponseRedirect
from django.utils.http import content_disposition_header
from storages.backends.s3 import S3Storage
from urllib3.exceptions import HTTPError

from benchmark.storage import CHUNK_BYTES, StorageUnavailable
from benchmark.storage.temp_files import temp_file

# A download only has to begin within this time.
_LINK_SECONDS = 300
_STORAGE_NAME = re.compile("[0-9a-f]{2}/[0-9a-f]{64}")


class Bucket(S3Storage):  # type: ignore[misc]
    """Mind new names: S3Storage takes an attribute such as `verify` for one of its settings."""

    def __init__(self, addressing_style: str = "auto", **options: str) -> None:
        if addressing_style == "auto" and "endpoint_url" not in options:
            # Links would otherwise go to Amazon's global endpoint, which serves neither newer
            # regions nor new buckets.
            addressing_style = "virtual"
        client = Config(
            signature_version="s3v4",
            s3={"addressing_style": addressing_style},
            connect_timeout=5,
            read_timeout=60,
            retries={"mode": "standard", "total_max_attempts": 2},
            max_pool_connections=32,
            # Many compatible servers refuse Amazon's newer checksums, and every reader checks the
            # SHA-256 anyway.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        # An upload holds about as many parts of 8 MiB in memory as it sends at a time.
        transfer = TransferConfig(max_concurrency=3)
        transfer.max_in_memory_upload_chunks = 3
        super().__init__(
            client_config=client,
            transfer_config=transfer,
            querystring_expire=_LINK_SECONDS,
            **options,
        )
        # django-storages would build a client of several megabytes for each of the server's
        # threads. They can share one.
        self._connections = SimpleNamespace()
        self._connecting = threading.Lock()

    @property
    def connection(self) -> Any:
        with self._connecting:
            return super().connection

    def check(self) -> None:
        with self._translating_errors():
            client = self.connection.meta.client
            answer = client.list_objects_v2(
                Bucket=self.bucket_name, Prefix=self._normalize_name(""), MaxKeys=1
            )
        # Processes that are forked after this must not share its socket.
        client.close()
        if self.endpoint_url:
            return
        # boto3 follows Amazon to a bucket's region for its own calls, but would sign links for the
        # wrong one.
        region = answer["ResponseMetadata"]["HTTPHeaders"].get("x-amz-bucket-region")
        configured = client.meta.region_name.replace("aws-global", "us-east-1")
        if region is not None and region != configured:
            raise StorageUnavailable(
                f'The bucket "{self.bucket_name}" is in {region}. '
                f"Put region={region} in AILAB_STORAGE_URL."
            )

    def has(self, name: str) -> bool:
        with self._translating_errors():
            return bool(self.exists(name))

    def put(self, name: str, source: Path) -> None:
        with source.open("rb") as file, self._translating_errors():
            self.save(name, File(file))

    def chunks(self, name: str) -> Iterator[bytes]:
        # Storage.open would first copy the whole object into memory.
        with self._translating_errors():
            answer = self.bucket.Object(self._normalize_name(name)).get()
            with closing(answer["Body"]) as body:
                yield from body.iter_chunks(CHUNK_BYTES)

    @contextmanager
    def on_disk(self, name: str) -> Iterator[Path]:
        with temp_file() as path:
            with path.open("wb") as file:
                file.writelines(self.chunks(name))
            yield path

    def attachment(self, name: str, filename: str) -> HttpResponseBase:
        if not self.has(name):
            raise FileNotFoundError(name)
        headers = {
            "ResponseContentDisposition": content_disposition_header(True, filename),
            "ResponseContentType": "application/octet-stream",
        }
        with self._translating_errors():
            link = self.url(name, headers)
        return HttpResponseRedirect(link, headers={"Cache-Control": "no-store"})

    def remove(self, name: str) -> None:
        with self._translating_errors():
            self.delete(name)

    def remove_unfinished(self, before: datetime) -> None:
        prefix = self._normalize_name("")
        with self._translating_errors():
            for upload in self.bucket.multipart_uploads.filter(Prefix=prefix):
                # Others may keep their own objects in the same bucket.
                if not _STORAGE_NAME.fullmatch(upload.object_key.removeprefix(prefix)):
                    continue
                # Its parts tell its age, since not every server says when an upload began.
                times = [part.last_modified for part in upload.parts.all()]
                if times and max(times) < before:
                    upload.abort()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        # HTTPError is there because botocore passes on some faults in the middle of a body, such
        # as those of TLS, as urllib3 raised them.
        except (ClientError, BotoCoreError, Boto3Error, HTTPError) as error:
            if _is_missing_key(error):
                raise FileNotFoundError(str(error)) from None
            cause = str(error).rstrip(".")
            raise StorageUnavailable(
                f'The bucket "{self.bucket_name}" cannot be used: {cause}.'
            ) from error


def _is_missing_key(error: Exception) -> bool:
    if not isinstance(error, ClientError):
        return False
    return bool(error.response.get("Error", {}).get("Code") == "NoSuchKey")
