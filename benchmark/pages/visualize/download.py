"""The results of a query as a file."""

from django.http import HttpRequest, StreamingHttpResponse
from django.views.decorators.http import require_safe

from benchmark.pages.frame import page
from benchmark.pages.visualize.defaults import in_full
from benchmark.results.query import export, read


@page
@require_safe
def download(request: HttpRequest, form: str) -> StreamingHttpResponse:
    """All pages of the table, in stored units."""
    query = in_full(read(dict(request.GET.lists())).but())
    if form == "json":
        pieces, kind = export.as_json(query), "application/json"
    else:
        pieces, kind = export.as_csv(query), export.CSV
    headers = {"Content-Disposition": f'attachment; filename="results.{form}"'}
    return StreamingHttpResponse(pieces, content_type=kind, headers=headers)
