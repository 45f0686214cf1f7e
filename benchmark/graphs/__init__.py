"""A model's graph with each operator's time on it.

`readers.read_graph` reads a model file, `explaining` works out each operator's facts on the agent,
and `drawing.draw` makes what a page shows. Nothing is imported here, since planning a run needs
`readers.wire` alone and would wait for all the rest.
"""
