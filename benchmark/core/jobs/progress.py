"""What a running job tells the person who waits for it."""

from enum import StrEnum

from pydantic import Field

from benchmark.core.fields import Label, Message

MESSAGE_LENGTH = 2000


class ProgressKind(StrEnum):
    # For the device: another run holds it, or it is too hot or too low on charge.
    WAITING = "waiting"
    # A comparison's verdict from the pairs so far.
    INTERIM_VERDICT = "interim_verdict"
    # A comparison has its verdict, and launches more pairs to name the operators.
    PROFILING = "profiling"
    # A sustained run has begun, and prints little until it ends.
    SUSTAINING = "sustaining"


class ProgressEvent(Message):
    # Not the enum itself, so that a reader takes a kind that a later release adds.
    kind: Label = Field(description=", ".join(ProgressKind))
    message: str = Field(max_length=MESSAGE_LENGTH, description="A sentence to show")
