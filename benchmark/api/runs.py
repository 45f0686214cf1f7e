"""Labelling, hiding and deleting a run."""

from django.http import HttpResponse
from rest_framework.request import Request

from benchmark.accounts.access import Actor
from benchmark.api.endpoint import Endpoint, answer, documented
from benchmark.core.protocol.run_messages import Contents, Hiding, Relabelling, RunName, RunView
from benchmark.curation import deleting, hiding, labelling, runs
from benchmark.models import Role


class _RunEndpoint(Endpoint):
    writers = (Role.USER, Role.AGENT)

    def find(self, name: RunName) -> runs.Run:
        if name.user_identifier:
            name = RunName(user_identifier=self.identifier(name.user_identifier))
        return runs.find(name)

    @property
    def actor(self) -> Actor:
        return Actor.of_token(self.token)


class OneRun(_RunEndpoint):
    @documented("get_run", RunView, query=RunName)
    def get(self, request: Request) -> HttpResponse:
        """A run's labels and note, what deleting it would remove, and who has changed it."""
        run = self.find(self.parameters(RunName))
        if request.auth:
            run = run.part_of(self.actor) or run
        return answer(runs.describe(run))


class LabelRun(_RunEndpoint):
    @documented("label_run", RunView, Relabelling)
    def post(self, request: Request) -> HttpResponse:
        """Set or remove labels, and the note."""
        asked = self.body(Relabelling)
        run = self.find(asked).changed_by(self.actor)
        labelling.relabel(run, self.actor, asked.labels, asked.note)
        return answer(runs.describe(run))


class HideRun(_RunEndpoint):
    @documented("hide_run", RunView, Hiding)
    def post(self, request: Request) -> HttpResponse:
        """Take a run out of charts, histories and alerts, or bring it back."""
        asked = self.body(Hiding)
        run = self.find(asked).changed_by(self.actor)
        hiding.set_hidden(run, self.actor, asked.hidden)
        return answer(runs.describe(run))


class DeleteRun(_RunEndpoint):
    @documented("delete_run", Contents, RunName)
    def post(self, request: Request) -> HttpResponse:
        """Delete a run whose jobs have ended, for good. The answer says what has gone."""
        return answer(deleting.delete(self.find(self.body(RunName)), self.actor))
