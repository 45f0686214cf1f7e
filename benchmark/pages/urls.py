"""The pages' routes."""

from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path, re_path
from django.views.generic import RedirectView

# It registers the converter `id`.
import benchmark.api.urls  # noqa: F401
from benchmark.pages import plotting
from benchmark.pages.accounts import tokens
from benchmark.pages.alerts import view as alerts
from benchmark.pages.compare import view as compare
from benchmark.pages.devices import view as devices
from benchmark.pages.frame import with_policy
from benchmark.pages.jobs import job, queue, submission
from benchmark.pages.results import result
from benchmark.pages.visualize.download import download
from benchmark.pages.visualize.view import visualize

urlpatterns = [
    path("", RedirectView.as_view(url="/benchmark/visualize", query_string=True)),
    path("benchmark/visualize", visualize),
    re_path(r"^benchmark/visualize\.(csv|json)$", download),
    path("sign-in", with_policy(LoginView.as_view(template_name="sign_in.html"))),
    path("sign-out", LogoutView.as_view()),
    path("plotly/<version>/plotly.min.js", plotting.script),
    path("benchmark/submission", submission.show),
    path("benchmark/submissions/<id:number>/cancel", submission.cancel),
    path("benchmark/submissions/<id:number>/again", submission.run_again),
    path("benchmark/jobs/<id:number>", job.show),
    path("benchmark/jobs/<id:number>/log", job.download_log),
    path("benchmark/jobs/<id:number>/cancel", job.cancel),
    path("benchmark/jobs/<id:number>/again", job.run_again),
    path("benchmark/results/<id:number>", result.show),
    path("benchmark/results/<id:number>/graph", result.graph),
    path("benchmark/compare", compare.show),
    path("benchmark/compare/graph", compare.graph),
    path("benchmark/queue", queue.show),
    path("benchmark/devices", devices.show),
    path("benchmark/devices/maintenance", devices.maintain),
    path("benchmark/alerts", alerts.show),
    path("benchmark/alerts/<id:number>/acknowledge", alerts.acknowledge),
    path("benchmark/tokens", tokens.show),
    path("benchmark/tokens/new", tokens.create),
    path("benchmark/tokens/<id:number>/revoke", tokens.revoke),
]
