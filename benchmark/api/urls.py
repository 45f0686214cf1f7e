"""The routes under /api/v1/."""

from django.urls import path, re_path, register_converter
from django.urls.converters import IntConverter
from drf_spectacular.views import SpectacularJSONAPIView

from benchmark.api import (
    agents,
    devices,
    files,
    health,
    history,
    jobs,
    results,
    runs,
    submissions,
    traces,
)


class _Id(IntConverter):
    """A number that fits a database's integers."""

    regex = "[0-9]{1,18}"


register_converter(_Id, "id")

app_name = "api"
urlpatterns = [
    path("agent/report", agents.AgentReport.as_view(), name="agent-report"),
    path("agent/claim", agents.AgentClaim.as_view(), name="agent-claim"),
    path("attempts/<id:attempt>", agents.AttemptUpdate.as_view(), name="attempt"),
    path("schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("whoami", health.WhoAmI.as_view(), name="whoami"),
    path("files/missing", files.MissingFiles.as_view(), name="files-missing"),
    re_path(r"^files/(?P<sha256>[0-9a-f]{64})$", files.File.as_view(), name="file"),
    path("submissions", submissions.Submissions.as_view(), name="submissions"),
    path("submissions/check", submissions.CheckSubmission.as_view(), name="submission-check"),
    path(
        "submissions/<id:number>/progress",
        submissions.SubmissionProgress.as_view(),
        name="submission-progress",
    ),
    path(
        "submissions/<id:number>/cancel",
        submissions.CancelSubmission.as_view(),
        name="submission-cancel",
    ),
    path("jobs", jobs.Jobs.as_view(), name="jobs"),
    path("jobs/<id:job>", jobs.OneJob.as_view(), name="job"),
    path("jobs/<id:job>/cancel", jobs.CancelJob.as_view(), name="job-cancel"),
    path("jobs/<id:job>/log", jobs.JobLog.as_view(), name="job-log"),
    path("jobs/<id:job>/noise", history.RecordNoise.as_view(), name="job-noise"),
    path("run", runs.OneRun.as_view(), name="run"),
    path("run/label", runs.LabelRun.as_view(), name="run-label"),
    path("run/hide", runs.HideRun.as_view(), name="run-hide"),
    path("run/delete", runs.DeleteRun.as_view(), name="run-delete"),
    path("alerts", history.Alerts.as_view(), name="alerts"),
    path(
        "alerts/<id:alert>/acknowledge",
        history.AcknowledgeAlert.as_view(),
        name="alert-acknowledge",
    ),
    path("results", results.Results.as_view(), name="results"),
    path("results.csv", results.ResultsCsv.as_view(), name="results-csv"),
    path("trace", traces.Trace.as_view(), name="trace"),
    path("devices", devices.Devices.as_view(), name="devices"),
    path("devices/maintenance", devices.DeviceMaintenance.as_view(), name="device-maintenance"),
    path("devices/forget", devices.ForgetDevice.as_view(), name="device-forget"),
]
