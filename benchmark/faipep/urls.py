"""FAI-PEP's routes. Its client joins them to --server_addr, which may end in a slash of its own."""

from django.urls import path, re_path

from benchmark.faipep import views

urlpatterns = [
    path("benchmark/store-result", views.StoreResult.as_view(), name="store-result"),
    re_path(r"^[/]?benchmark/$", views.Actions.as_view(), name="faipep-actions"),
    re_path(r"^[/]?upload/$", views.Upload.as_view()),
    re_path(r"^[/]?media/(?P<sha256>[0-9a-f]{64})/(?P<name>[^/]+)$", views.Download.as_view()),
]
