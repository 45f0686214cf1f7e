"""What agents call."""

from django.conf import settings
from django.http import HttpResponse
from rest_framework.request import Request

from benchmark.api.endpoint import Endpoint, answer, documented
from benchmark.core.protocol.agent_messages import Claim, Orders, Report, Update
from benchmark.jobs import attempts, dispatch, registration
from benchmark.models import Role


class AgentReport(Endpoint):
    writers = (Role.AGENT,)

    @documented("report_devices", Orders, Report)
    def post(self, request: Request) -> HttpResponse:
        """Report all of an agent's devices.

        One that is not reported again within a lease counts as offline.
        """
        registration.register(self.body(Report), self.token)
        return answer(Orders(lease_seconds=settings.AILAB_LEASE_SECONDS))


class AgentClaim(Endpoint):
    writers = (Role.AGENT,)

    @documented("claim_jobs", Orders, Claim)
    def post(self, request: Request) -> HttpResponse:
        """Renew the agent's leases, and wait for jobs to start or to stop."""
        orders = dispatch.poll(request._request, self.body(Claim), self.token)
        # A plan travels as its author wrote it. A default that is sent would count as chosen.
        body = orders.model_dump_json(exclude_unset=True, by_alias=True)
        return HttpResponse(body, content_type="application/json")


class AttemptUpdate(Endpoint):
    writers = (Role.AGENT,)

    @documented("update_attempt", None, Update, status=204)
    def post(self, request: Request, attempt: int) -> HttpResponse:
        """Add to an attempt's log or artifacts, or end it."""
        attempts.apply(attempt, self.body(Update), self.token)
        return HttpResponse(status=204)
