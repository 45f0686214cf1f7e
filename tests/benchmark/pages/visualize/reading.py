"""What a person reads on a page that the `show` fixture gave."""


def column(response, name):
    table = response.context["table"]
    return [row[table.columns.index(name)].text for row in table.rows]


def traces(figure):
    return {trace["name"]: trace for trace in figure["data"]}


def lines(response):
    """The values of each line of the first history."""
    return {name: trace["y"] for name, trace in traces(response.figures[0]).items()}


def bars(response, chart=0):
    """Each bar's label and value, from the top down."""
    layout = response.figures[chart]["layout"]
    labels = [note["text"] for note in layout["annotations"]]
    return list(zip(labels, layout["yaxis"]["ticktext"], strict=True))


def menus(response):
    offered = {}
    for facet in response.context["filter_bar"].facets:
        offered[facet.name] = [option.value for option in facet.options]
    return offered
