"""The server's routes."""

from django.contrib import admin
from django.urls import include, path

from benchmark.api.health import healthz
from benchmark.api.metrics import Metrics
from benchmark.pages.base.errors import server_error

handler500 = server_error
urlpatterns = [
    path("api/v1/", include("benchmark.api.urls")),
    path("", include("benchmark.faipep.urls")),
    path("healthz", healthz, name="healthz"),
    path("metrics", Metrics.as_view(), name="metrics"),
    path("admin/", admin.site.urls),
    path("", include("benchmark.pages.urls")),
]
