"""The results of a query as a file."""

from django.http import HttpRequest, StreamingHttpResponse
from django.views.decorators.http import require_safe

from benchmark.pages.base.decorators import page
from benchmark.pages.visualize.defaults import with_defaults
from benchmark.results.query import export, read


@page
@require_safe
def download(request: HttpRequest, extension: str) -> StreamingHttpResponse:
    """All pages of the table, in stored units."""
    from_first_page = read(dict(request.GET.lists())).but()
    query = with_defaults(from_first_page)
    if extension == "json":
        pieces = export.as_json(query)
        content_type = "application/json"
    else:
        pieces = export.as_csv(query)
        content_type = export.CSV
    headers = {"Content-Disposition": f'attachment; filename="results.{extension}"'}
    return StreamingHttpResponse(pieces, content_type=content_type, headers=headers)
