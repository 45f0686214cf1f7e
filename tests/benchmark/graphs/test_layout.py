from hypothesis import given
from hypothesis import strategies as st

from benchmark.graphs.layout import NODE_CELLS, lay_out


@st.composite
def graphs(draw):
    count = draw(st.integers(1, 25))
    return [
        sorted(draw(st.sets(st.integers(0, node - 1), max_size=3))) if node else []
        for node in range(count)
    ]


@given(graphs())
def test_edges_run_downwards_and_nothing_overlaps(sources):
    layout = lay_out(sources)
    taken = [
        (row, cell + n)
        for row, cell in zip(layout.rows, layout.cells, strict=True)
        for n in range(NODE_CELLS)
    ]
    passing = set()
    for node, feeding in enumerate(sources):
        for source in feeding:
            assert layout.rows[source] < layout.rows[node]
            passing |= {(source, row) for row in range(layout.rows[source] + 1, layout.rows[node])}
    taken += [(row, layout.lanes[source]) for source, row in passing]
    assert len(taken) == len(set(taken))
    assert min(min(place) for place in taken) >= 0


def test_branches_spread_evenly_and_join_under_their_start():
    start, left, right, join = lay_out([[], [0], [0], [1, 2]]).cells
    assert left < start < right
    assert abs(join - start) <= 1


def test_a_weight_stands_just_above_the_node_that_takes_it():
    assert lay_out([[], [], [0], [2], [1, 3]], inputs=[0]).rows == [0, 2, 1, 2, 3]


def test_a_very_long_edge_passes_left_of_everything():
    layout = lay_out([[], *([node] for node in range(300)), [0, 300]])
    assert layout.lanes[0] < min(layout.cells)
