"""A layered layout on a grid, top to bottom, at a cost that follows the size of the graph."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

# Cells across that a node takes, the gap beside it included. A lane takes one.
NODE_CELLS = 13
# Longer edges share the leftmost lane, since finding one of their own costs a step per row.
_LONGEST_LANE = 200

Links = Sequence[Sequence[int]]


@dataclass(frozen=True)
class Layout:
    rows: list[int]
    # Each node's leftmost cell.
    cells: list[int]
    # For each node that feeds one beyond the next row, the cell down which those edges run.
    lanes: dict[int, int]


def lay_out(sources: Links, inputs: Sequence[int] = ()) -> Layout:
    """`sources` lists the earlier nodes that feed each node. The trunk grows from the deepest of the `inputs`."""
    targets: list[list[int]] = [[] for _ in sources]
    rows: list[int] = []
    for node, feeding in enumerate(sources):
        rows.append(max((rows[source] + 1 for source in feeding), default=0))
        for source in feeding:
            targets[source].append(node)
    trunk = _trunk(sources, targets, inputs)
    cells = _place_trunk(trunk, sources, rows)

    # A row's taken cells are the set bits of a number, so the margin keeps all that comes later right of cell 0.
    sides = [node for node in reversed(range(len(sources))) if node not in trunk]
    margin = 8 * NODE_CELLS - min(cells.values(), default=0)
    taken: dict[int, int] = defaultdict(int)
    for node in trunk:
        cells[node] += margin
        taken[rows[node]] |= _span(cells[node], NODE_CELLS)
    # Weights and further inputs stand just above the first node that needs them.
    for node in sides:
        first = min(targets[node], key=rows.__getitem__, default=None)
        if first is not None:
            rows[node] = rows[first] - 1
        cells[node] = _nearest_free(
            taken[rows[node]], margin if first is None else cells[first], NODE_CELLS
        )
        taken[rows[node]] |= _span(cells[node], NODE_CELLS)

    lanes = _place_lanes(targets, rows, cells, taken)
    left = (
        min([*cells.values(), *(lane for lane in lanes.values() if lane is not None)], default=0)
        - 1
    )
    return Layout(
        rows,
        [cells[node] - left for node in range(len(sources))],
        {node: 0 if lane is None else lane - left for node, lane in lanes.items()},
    )


def _trunk(sources: Links, targets: Links, inputs: Sequence[int]) -> set[int]:
    """The start of the longest path, and all that it leads to."""
    depths = [0] * len(sources)
    for node in reversed(range(len(sources))):
        depths[node] = max((depths[target] + 1 for target in targets[node]), default=0)
    trunk = {max(inputs or range(len(sources)), key=depths.__getitem__)} if sources else set()
    for node, feeding in enumerate(sources):
        if not trunk.isdisjoint(feeding):
            trunk.add(node)
    return trunk


def _place_trunk(trunk: set[int], sources: Links, rows: Sequence[int]) -> dict[int, int]:
    by_row = defaultdict(list)
    for node in sorted(trunk):
        by_row[rows[node]].append(node)
    cells: dict[int, int] = {}
    for row in sorted(by_row):
        wanted = {
            node: fmean([cells[s] for s in sources[node] if s in trunk] or [0])
            for node in by_row[row]
        }
        order = sorted(wanted, key=wanted.__getitem__)
        cells.update(zip(order, _spread([wanted[node] for node in order]), strict=True))
    return cells


def _spread(wanted: Sequence[float]) -> list[int]:
    """The nearest cells to these rising ones at which no nodes overlap. Neighbours that would collide move as one."""
    groups: list[tuple[float, int]] = []
    for position, cell in enumerate(wanted):
        total, count = cell - position * NODE_CELLS, 1
        while groups and groups[-1][0] / groups[-1][1] > total / count:
            before, members = groups.pop()
            total, count = total + before, count + members
        groups.append((total, count))
    starts = [round(total / count) for total, count in groups for _ in range(count)]
    return [start + position * NODE_CELLS for position, start in enumerate(starts)]


def _place_lanes(
    targets: Links, rows: list[int], cells: dict[int, int], taken: dict[int, int]
) -> dict[int, int | None]:
    passed = {
        node: range(rows[node] + 1, max(rows[t] for t in fed))
        for node, fed in enumerate(targets)
        if fed
    }
    lanes: dict[int, int | None] = {}
    # Short ones first, so that long ones go around them.
    for node in sorted(filter(passed.__getitem__, passed), key=lambda node: len(passed[node])):
        if len(passed[node]) > _LONGEST_LANE:
            lanes[node] = None
            continue
        blocked = 0
        for row in passed[node]:
            blocked |= taken[row]
        lanes[node] = lane = _nearest_free(blocked, cells[node] + NODE_CELLS // 2, 1)
        for row in passed[node]:
            taken[row] |= _span(lane, 1)
    return lanes


def _span(cell: int, width: int) -> int:
    return ((1 << width) - 1) << cell


def _nearest_free(taken: int, wanted: int, width: int) -> int:
    """The cell nearest to `wanted` that starts `width` free ones."""
    blocked = 0
    for shift in range(width):
        blocked |= taken >> shift
    free_right = ~blocked >> wanted
    right = wanted + (free_right & -free_right).bit_length() - 1
    left = (~blocked & _span(0, wanted)).bit_length() - 1
    return left if left >= 0 and wanted - left < right - wanted else right
