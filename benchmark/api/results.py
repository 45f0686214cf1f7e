"""Results in and out."""

from django.http import HttpResponse, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request

from benchmark.accounts.access import absolute_url
from benchmark.api.endpoint import Endpoint, answer, documented
from benchmark.core.protocol.addresses import result_path
from benchmark.core.protocol.client_messages import ResultPage, Stored
from benchmark.core.results.batch import Batch
from benchmark.models import Role
from benchmark.results import ingest, query
from benchmark.results.query import export


class StoreResult(Endpoint):
    takes_token_in_body = True
    writers = (Role.USER, Role.AGENT)

    @documented("store_result", Stored, Batch)
    def post(self, request: Request) -> HttpResponse:
        """Store a batch of results: whole or not at all, and once however often it is sent."""
        batch = self.body(Batch)
        receipt = ingest.store(batch, self.token.user, self.token)
        url = absolute_url(request._request, result_path(receipt.user_identifier))
        return answer(Stored(count=len(batch.results), duplicate=receipt.duplicate, result_url=url))


class Results(Endpoint):
    @documented("list_results", ResultPage)
    def get(self, request: Request) -> HttpResponse:
        """Results, by the visualize page's filters: any column by its name, `sort` and `limit`."""
        page = query.page(dict(request.query_params.lists()), self.caller)
        return answer(ResultPage(results=page.results, next=self.next_page(page.cursor)))


class ResultsCsv(Endpoint):
    @documented("export_results", OpenApiTypes.STR)
    def get(self, request: Request) -> StreamingHttpResponse:
        """The same results as one CSV file, with the `columns` asked for.

        `limit` caps the whole file.
        """
        asked = query.read(dict(request.query_params.lists()), self.caller)
        return StreamingHttpResponse(export.as_csv(asked, asked.limit), content_type=export.CSV)
