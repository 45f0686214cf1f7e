"""Whether the server works, and who the caller is to it."""

from pathlib import Path

from django.conf import settings
from django.db import Error as DatabaseFault
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from rest_framework.request import Request

from benchmark.api.endpoint import Endpoint, answer, documented
from benchmark.core.protocol.client_messages import Identity
from benchmark.db import outages
from benchmark.jobs import leases
from benchmark.models import Token
from benchmark.storage import store
from benchmark.storage.folder import Folder


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        for folder in _folders():
            outages.check_folder(folder)
        Token.objects.exists()
    except OSError as error:
        return _unhealthy(f"The server's disk is full or cannot be written to: {error.strerror}.")
    except DatabaseFault:
        return _unhealthy("The database does not answer.")
    if leases.is_in_outage():
        return _unhealthy("The database takes no writes.")
    return JsonResponse({"status": "ok"})


def _folders() -> set[Path]:
    """The folders that the server writes to. A bucket has none."""
    folders = {settings.AILAB_HOME}
    if connection.vendor == "sqlite":
        folders.add(Path(connection.settings_dict["NAME"]).parent)
    storage = store()
    # It is made when the server starts, or else by the first upload.
    if isinstance(storage, Folder) and Path(storage.location).exists():
        folders.add(Path(storage.location))
    return folders


def _unhealthy(reason: str) -> HttpResponse:
    return JsonResponse({"status": "error", "error": reason}, status=503)


class WhoAmI(Endpoint):
    @documented("whoami", Identity)
    def get(self, request: Request) -> HttpResponse:
        """The name and role of the caller's token, and the server's time."""
        now = timezone.now()
        if not request.auth:
            return answer(Identity(name="", role="reader", time=now))
        return answer(Identity(name=self.token.user, role=self.token.role, time=now))
