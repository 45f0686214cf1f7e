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
    """`sources` lists the earlier nodes that feed each node.

    The trunk, which grows from the deepest of the `inputs`, is placed first. Then come the nodes
    that only feed it, and last the lanes of the edges that pass other rows.
    """
    targets = _targets(sources)
    rows = _rows(sources)
    trunk = _trunk(sources, targets, inputs)
    cells = _place_trunk(trunk, sources, rows)

    # A row's taken cells are the set bits of a number, so no cell may be negative. The margin
    # leaves room on the left for all that is placed later.
    margin = 8 * NODE_CELLS - min(cells.values(), default=0)
    taken: dict[int, int] = defaultdict(int)
    for node in trunk:
        cells[node] += margin
        taken[rows[node]] |= _span(cells[node], NODE_CELLS)

    # Weights and further inputs stand just above the first node that needs them.
    for node in reversed(range(len(sources))):
        if node in trunk:
            continue
        wanted = margin
        if targets[node]:
            first_target = min(targets[node], key=rows.__getitem__)
            rows[node] = rows[first_target] - 1
            wanted = cells[first_target]
        cells[node] = _nearest_free(taken[rows[node]], wanted, NODE_CELLS)
        taken[rows[node]] |= _span(cells[node], NODE_CELLS)

    lanes = _place_lanes(targets, rows, cells, taken)
    return _moved_left(rows, cells, lanes)


def _targets(sources: Links) -> Links:
    """For each node, the nodes that it feeds."""
    targets: list[list[int]] = [[] for _ in sources]
    for node, feeding in enumerate(sources):
        for source in feeding:
            targets[source].append(node)
    return targets


def _rows(sources: Links) -> list[int]:
    """Each node stands one row below the lowest that feeds it."""
    rows = [0] * len(sources)
    for node, feeding in enumerate(sources):
        for source in feeding:
            rows[node] = max(rows[node], rows[source] + 1)
    return rows


def _trunk(sources: Links, targets: Links, inputs: Sequence[int]) -> set[int]:
    """The start of the longest path, and all that it leads to."""
    if not sources:
        return set()
    depths = [0] * len(sources)
    for node in reversed(range(len(sources))):
        for target in targets[node]:
            depths[node] = max(depths[node], depths[target] + 1)

    starts = inputs or range(len(sources))
    trunk = {max(starts, key=depths.__getitem__)}
    for node, feeding in enumerate(sources):
        if not trunk.isdisjoint(feeding):
            trunk.add(node)
    return trunk


def _place_trunk(trunk: set[int], sources: Links, rows: Sequence[int]) -> dict[int, int]:
    """Each node goes as near as it can to the middle of those that feed it."""
    by_row = defaultdict(list)
    for node in sorted(trunk):
        by_row[rows[node]].append(node)

    cells: dict[int, int] = {}
    for row in sorted(by_row):
        wanted = {}
        for node in by_row[row]:
            above = [cells[source] for source in sources[node] if source in trunk]
            wanted[node] = fmean(above or [0])
        left_to_right = sorted(wanted, key=wanted.__getitem__)
        spread = _spread(sorted(wanted.values()))
        cells.update(zip(left_to_right, spread, strict=True))
    return cells


def _spread(wanted: Sequence[float]) -> list[int]:
    """The nearest cells to these rising ones at which no nodes overlap.

    Neighbours that would collide form a group, which moves as one to the mean of their wishes.
    """
    # The sum of each group's wishes for where the row starts, and how many nodes it has.
    groups: list[tuple[float, int]] = []
    for position, cell in enumerate(wanted):
        total = cell - position * NODE_CELLS
        count = 1
        while groups:
            left_total, left_count = groups[-1]
            if left_total / left_count <= total / count:
                break
            groups.pop()
            total += left_total
            count += left_count
        groups.append((total, count))

    cells: list[int] = []
    for total, count in groups:
        start = round(total / count)
        for _ in range(count):
            cells.append(start + len(cells) * NODE_CELLS)
    return cells


def _place_lanes(
    targets: Links, rows: list[int], cells: dict[int, int], taken: dict[int, int]
) -> dict[int, int | None]:
    """A node whose edges are too long for a lane of their own gets None."""
    passed_rows = {}
    for node, fed in enumerate(targets):
        last_row = max((rows[target] for target in fed), default=0)
        if last_row > rows[node] + 1:
            passed_rows[node] = range(rows[node] + 1, last_row)

    lanes: dict[int, int | None] = {}
    # Short ones first, so that long ones go around them.
    for node in sorted(passed_rows, key=lambda node: len(passed_rows[node])):
        if len(passed_rows[node]) > _LONGEST_LANE:
            lanes[node] = None
            continue
        blocked = 0
        for row in passed_rows[node]:
            blocked |= taken[row]
        lane = _nearest_free(blocked, cells[node] + NODE_CELLS // 2, 1)
        lanes[node] = lane
        for row in passed_rows[node]:
            taken[row] |= _span(lane, 1)
    return lanes


def _moved_left(rows: list[int], cells: dict[int, int], lanes: dict[int, int | None]) -> Layout:
    """Takes away the margin, but for cell 0: that is the lane which the longest edges share."""
    own_lanes = {node: lane for node, lane in lanes.items() if lane is not None}
    left = min([*cells.values(), *own_lanes.values()], default=0) - 1
    moved_lanes = dict.fromkeys(lanes, 0)
    for node, lane in own_lanes.items():
        moved_lanes[node] = lane - left
    return Layout(rows, [cells[node] - left for node in range(len(rows))], moved_lanes)


def _span(cell: int, width: int) -> int:
    """The bits of `width` cells from this one on."""
    return ((1 << width) - 1) << cell


def _nearest_free(taken: int, wanted: int, width: int) -> int:
    """The cell nearest to `wanted` that starts `width` free ones."""
    blocked = 0
    for shift in range(width):
        blocked |= taken >> shift
    free = ~blocked
    free_right = free >> wanted
    # `x & -x` keeps only the lowest set bit of x.
    right = wanted + (free_right & -free_right).bit_length() - 1
    left = (free & _span(0, wanted)).bit_length() - 1
    if left >= 0 and wanted - left < right - wanted:
        return left
    return right
