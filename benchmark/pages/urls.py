"""The pages' routes. Code and templates reach each by its name."""

from django.contrib.auth.views import LoginView
from django.urls import path, re_path
from django.views.generic import RedirectView

# It registers the converter `id`.
import benchmark.api.urls  # noqa: F401
from benchmark.pages.accounts import account, openid, tokens
from benchmark.pages.accounts.sign_out import SignOut
from benchmark.pages.alerts import view as alerts
from benchmark.pages.base.decorators import with_policy
from benchmark.pages.compare import view as compare
from benchmark.pages.devices import view as devices
from benchmark.pages.jobs import job, log, queue, submission
from benchmark.pages.overview import view as overview
from benchmark.pages.plots import script
from benchmark.pages.results import graph, operators, result
from benchmark.pages.runs import view as runs
from benchmark.pages.visualize.download import download
from benchmark.pages.visualize.view import visualize

sign_in = with_policy(LoginView.as_view(template_name="accounts/sign_in.html"))

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="visualize", query_string=True), name="home"),
    path("benchmark/overview", overview.show, name="overview"),
    path("benchmark/visualize", visualize, name="visualize"),
    re_path(r"^benchmark/visualize\.(csv|json)$", download, name="visualize-download"),
    path("sign-in", sign_in, name="sign-in"),
    path("sign-in/openid", openid.begin, name="openid"),
    path("sign-in/openid/callback", openid.finish, name="openid-callback"),
    path("sign-out", SignOut.as_view(), name="sign-out"),
    path("plotly/<version>/plotly.min.js", script.serve, name="plotly"),
    path("benchmark/submission", submission.show, name="submission"),
    path("benchmark/submissions/<id:number>/cancel", submission.cancel, name="submission-cancel"),
    path("benchmark/submissions/<id:number>/again", submission.run_again, name="submission-again"),
    path("benchmark/jobs/<id:number>", job.show, name="job"),
    path("benchmark/jobs/<id:number>/log", log.download, name="job-log"),
    path("benchmark/jobs/<id:number>/cancel", job.cancel, name="job-cancel"),
    path("benchmark/jobs/<id:number>/again", job.run_again, name="job-again"),
    path("benchmark/run", runs.show, name="run"),
    path("benchmark/run/label", runs.label, name="run-label"),
    path("benchmark/run/hide", runs.hide, name="run-hide"),
    path("benchmark/run/delete", runs.delete, name="run-delete"),
    path("benchmark/results/<id:number>", result.show, name="result"),
    path("benchmark/results/<id:number>/graph", graph.show, name="result-graph"),
    path("benchmark/results/<id:number>/operators", operators.show, name="result-operators"),
    path("benchmark/compare", compare.show, name="compare"),
    path("benchmark/compare/graph", compare.graph, name="compare-graph"),
    path("benchmark/queue", queue.show, name="queue"),
    path("benchmark/devices", devices.show, name="devices"),
    path("benchmark/devices/maintenance", devices.maintain, name="device-maintenance"),
    path("benchmark/alerts", alerts.show, name="alerts"),
    path("benchmark/alerts/<id:number>/acknowledge", alerts.acknowledge, name="alert-acknowledge"),
    path("benchmark/account", account.show, name="account"),
    path("benchmark/account/password", account.change_password, name="password"),
    path("benchmark/tokens", tokens.show, name="tokens"),
    path("benchmark/tokens/new", tokens.create, name="token-create"),
    path("benchmark/tokens/<id:number>/revoke", tokens.revoke, name="token-revoke"),
]
