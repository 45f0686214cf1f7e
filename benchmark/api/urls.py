"""The routes under /api/v1/."""

from django.urls import path, re_path, register_converter
from django.urls.converters import IntConverter
from drf_spectacular.views import SpectacularJSONAPIView

from benchmark.api import agents, devices, files, health, history, jobs, results, submissions


class _Id(IntConverter):
    """A number that fits a database's integers."""

    regex = "[0-9]{1,18}"


register_converter(_Id, "id")

urlpatterns = [
    path("agent/report", agents.AgentReport.as_view()),
    path("agent/claim", agents.AgentClaim.as_view()),
    path("attempts/<id:attempt>", agents.AttemptUpdate.as_view()),
    path("schema", SpectacularJSONAPIView.as_view()),
    path("whoami", health.WhoAmI.as_view()),
    path("files/missing", files.MissingFiles.as_view()),
    re_path(r"^files/(?P<sha256>[0-9a-f]{64})$", files.File.as_view()),
    path("submissions", submissions.Submissions.as_view()),
    path("submissions/check", submissions.CheckSubmission.as_view()),
    path("submissions/<id:number>/progress", submissions.SubmissionProgress.as_view()),
    path("submissions/<id:number>/cancel", submissions.CancelSubmission.as_view()),
    path("jobs", jobs.Jobs.as_view()),
    path("jobs/<id:job>", jobs.OneJob.as_view()),
    path("jobs/<id:job>/cancel", jobs.CancelJob.as_view()),
    path("jobs/<id:job>/log", jobs.JobLog.as_view()),
    path("jobs/<id:job>/noise", history.RecordNoise.as_view()),
    path("alerts", history.Alerts.as_view()),
    path("alerts/<id:alert>/acknowledge", history.AcknowledgeAlert.as_view()),
    path("results", results.Results.as_view()),
    path("results.csv", results.ResultsCsv.as_view()),
    path("devices", devices.Devices.as_view()),
    path("devices/maintenance", devices.DeviceMaintenance.as_view()),
    path("devices/forget", devices.ForgetDevice.as_view()),
]
