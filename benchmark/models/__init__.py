"""The tables. The rules for changing them are in jobs/, results/ and history/."""

from benchmark.models.changes import Change
from benchmark.models.devices import Agent, Device
from benchmark.models.facts import OperatorFacts
from benchmark.models.files import DiscardedFile, StoredFile
from benchmark.models.history import Alert, Calibration, Watch
from benchmark.models.jobs import Artifact, Attempt, Job, LogChunk, Submission
from benchmark.models.periodic import PeriodicTask
from benchmark.models.results import Batch, BatchLabel, Result, Samples, Series
from benchmark.models.senders import Sender
from benchmark.models.sign_ins import OpenIdLink, SignInFailure, SigningKey
from benchmark.models.timelines import Timeline
from benchmark.models.tokens import Role, Token

__all__ = [
    "Agent",
    "Alert",
    "Artifact",
    "Attempt",
    "Batch",
    "BatchLabel",
    "Calibration",
    "Change",
    "Device",
    "DiscardedFile",
    "Job",
    "LogChunk",
    "OpenIdLink",
    "OperatorFacts",
    "PeriodicTask",
    "Result",
    "Role",
    "Samples",
    "Sender",
    "Series",
    "SignInFailure",
    "SigningKey",
    "StoredFile",
    "Submission",
    "Timeline",
    "Token",
    "Watch",
]
