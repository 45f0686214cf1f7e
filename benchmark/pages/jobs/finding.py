"""Finds the job or submission that an address names, or says what became of it."""

from benchmark.curation.absences import missing_job, missing_submission_number
from benchmark.exceptions import NotFound
from benchmark.jobs import queries
from benchmark.models import Job, Submission


def find_job(number: int) -> Job:
    try:
        return queries.find_job(number)
    except NotFound:
        raise missing_job(number) from None


def find_submission(number: int) -> Submission:
    try:
        return queries.find_submission(number)
    except NotFound:
        raise missing_submission_number(number) from None
