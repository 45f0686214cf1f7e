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

from benchmark.storage import PIECE, StorageAway
from benchmark.storage.drafts import draft

# A download only has to begin within this time.
_LINK_SECONDS = 300


class Bucket(S3Storage):  # type: ignore[misc]
    """S3Storage takes any attribute that is named like one of its settings, such as `verify`, for that setting."""

    def __init__(self, addressing_style: str = "auto", **options: str) -> None:
        if addressing_style == "auto" and "endpoint_url" not in options:
            # Else links would go to Amazon's global endpoint, which serves neither newer regions nor new buckets.
            addressing_style = "virtual"
        client = Config(
            signature_version="s3v4",
            s3={"addressing_style": addressing_style},
            connect_timeout=5,
            read_timeout=60,
            retries={"mode": "standard", "total_max_attempts": 2},
            max_pool_connections=32,
            # Many compatible servers refuse Amazon's newer checksums, and every reader checks the SHA-256.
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
        # django-storages would build a client of several megabytes for each of the server's threads. One can be shared.
        self._connections = SimpleNamespace()
        self._connecting = threading.Lock()

    @property
    def connection(self) -> Any:
        with self._connecting:
            return super().connection

    def check(self) -> None:
        with self._reaching():
            client = self.connection.meta.client
            answer = client.list_objects_v2(
                Bucket=self.bucket_name, Prefix=self._normalize_name(""), MaxKeys=1
            )
        # Processes that are forked after this must not share its socket.
        client.close()
        # boto3 follows Amazon to a bucket's region for its own calls, but would sign links for the wrong one.
        region = answer["ResponseMetadata"]["HTTPHeaders"].get("x-amz-bucket-region")
        if not self.endpoint_url and region not in (
            None,
            client.meta.region_name.replace("aws-global", "us-east-1"),
        ):
            raise StorageAway(
                f'The bucket "{self.bucket_name}" is in {region}. Put region={region} in AILAB_STORAGE_URL.'
            )

    def has(self, name: str) -> bool:
        with self._reaching():
            return bool(self.exists(name))

    def put(self, name: str, draft: Path) -> None:
        with draft.open("rb") as file, self._reaching():
            self.save(name, File(file))

    def pieces(self, name: str) -> Iterator[bytes]:
        # Storage.open would first copy the whole object into memory.
        with (
            self._reaching(),
            closing(self.bucket.Object(self._normalize_name(name)).get()["Body"]) as body,
        ):
            yield from body.iter_chunks(PIECE)

    @contextmanager
    def on_disk(self, name: str) -> Iterator[Path]:
        with draft() as path:
            with path.open("wb") as file:
                file.writelines(self.pieces(name))
            yield path

    def attachment(self, name: str, filename: str) -> HttpResponseBase:
        if not self.has(name):
            raise FileNotFoundError(name)
        headers = {
            "ResponseContentDisposition": content_disposition_header(True, filename),
            "ResponseContentType": "application/octet-stream",
        }
        with self._reaching():
            return HttpResponseRedirect(
                self.url(name, headers), headers={"Cache-Control": "no-store"}
            )

    def remove(self, name: str) -> None:
        with self._reaching():
            self.delete(name)

    def remove_unfinished(self, before: datetime) -> None:
        prefix = self._normalize_name("")
        with self._reaching():
            for upload in self.bucket.multipart_uploads.filter(Prefix=prefix):
                if re.fullmatch("[0-9a-f]{2}/[0-9a-f]{64}", upload.object_key.removeprefix(prefix)):
                    # By its parts, since not every server says when an upload began.
                    times = [part.last_modified for part in upload.parts.all()]
                    if times and max(times) < before:
                        upload.abort()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        # botocore passes on some faults in the middle of a body, such as those of TLS, as urllib3 raised them.
        except (ClientError, BotoCoreError, Boto3Error, HTTPError) as error:
            if (
                isinstance(error, ClientError)
                and error.response.get("Error", {}).get("Code") == "NoSuchKey"
            ):
                raise FileNotFoundError(str(error)) from None
            cause = str(error).rstrip(".")
            raise StorageAway(
                f'The bucket "{self.bucket_name}" cannot be used: {cause}.'
            ) from error
