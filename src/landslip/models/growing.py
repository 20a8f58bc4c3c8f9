"""Grow the trees of a bagged ensemble, on factors that are ranked from 0 to 255.

scikit-learn sorts at every node and validates its input for every tree. With a thousand trees of about a thousand
rows that is most of a run. Here a row is a short run of bytes, so one instruction tries a cut on 64 factors.
"""

from typing import Any, NamedTuple

import numpy as np

from landslip._compute.jit import as_int, inlined, kernel
from landslip._compute.lanes import converted, filled, load, store, where
from landslip.models.scoring.tree_program import HIGHEST_WHOLE
from landslip.models.scoring.trees import Tree

FACTORS = 64  # tried at once. The rows are padded to a multiple of this.
TALLIED = 16  # factors whose histograms are read at once
MOST_ROWS = 2**16 - 1  # that a count holds


class _Node(NamedTuple):
    """Its rows are members[start:end], and those before `middle` are landslides."""

    start: int
    middle: int
    end: int


def padded(ranks: np.ndarray) -> np.ndarray:
    table = np.zeros((len(ranks), -(-ranks.shape[1] // FACTORS) * FACTORS), np.uint8)
    table[:, : ranks.shape[1]] = ranks
    return table


@inlined
def _random_below(state: np.ndarray, limit: int) -> int:
    """Knuth's linear congruential generator. NumPy's would take longer than all the rest."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return as_int(state[0] >> np.uint64(33)) * limit >> 31


@inlined
def _gain(landslides_left: Any, left: Any, node: _Node) -> Any:
    """In proportion to the fall in Gini impurity. It is NaN for a cut that leaves one side empty."""
    size, left = node.end - node.start, converted(left, np.float32)
    surplus = converted(landslides_left, np.float32) * size - left * (node.middle - node.start)
    return surplus * surplus / (left * (size - left))


@inlined
def _count_up_to(table: np.ndarray, members: np.ndarray, start: int, end: int, first: int, cuts: Any) -> Any:
    count = filled(np.uint16(0), FACTORS)
    for place in range(start, end):
        ranks = load(table, members[np.uint64(place)] * table.shape[1] + first, FACTORS)
        count = where(ranks <= cuts, count + 1, count)
    return count


@kernel
def _try_cuts(
    table: np.ndarray, members: np.ndarray, node: _Node, min_leaf: int, cuts: np.ndarray, best: tuple
) -> None:
    """Try one cut on each factor, and keep it in `best` if it beats that factor's earlier ones."""
    best_gains, best_cuts = best
    for first in range(0, table.shape[1], FACTORS):
        tried = load(cuts, first, FACTORS)
        landslides = _count_up_to(table, members, node.start, node.middle, first, tried)
        left = landslides + _count_up_to(table, members, node.middle, node.end, first, tried)
        gain, to_beat = _gain(landslides, left, node), load(best_gains, first, FACTORS)
        better = (gain > to_beat) & (min(left, (node.end - node.start) - left) >= min_leaf)
        store(best_gains, first, where(better, gain, to_beat))
        store(best_cuts, first, where(better, tried, load(best_cuts, first, FACTORS)))


@kernel
def _cuts_from_histograms(
    table: np.ndarray, members: np.ndarray, node: _Node, factors: np.ndarray, tallies: np.ndarray, cuts: np.ndarray
) -> None:
    """The best cut of each of `factors`. A tally counts rows in its low half, and landslides in its high half."""
    for first in range(0, len(factors), TALLIED):
        some = factors[first : first + TALLIED]
        for place in range(node.start, node.end):
            row, amount = np.uint64(members[place]), np.uint32(0x10001 if place < node.middle else 1)
            for lane in range(len(some)):
                tallies[table[row, some[lane]], lane] += amount
        running = best_cut = nothing = filled(np.uint32(0), TALLIED)
        best_gain = filled(np.float32(-1), TALLIED)
        for rank in range(256):
            running += load(tallies, rank * TALLIED, TALLIED)
            store(tallies, rank * TALLIED, nothing)
            gain = _gain(running >> 16, running & 0xFFFF, node)
            best_cut, best_gain = where(gain > best_gain, rank, best_cut), max(gain, best_gain)
        store(tallies, 256 * TALLIED, best_cut)
        for lane in range(len(some)):
            cuts[some[lane]] = tallies[256, lane]


@inlined
def _try_every_cut(
    table: np.ndarray, members: np.ndarray, node: _Node, factors: np.ndarray, tallies: np.ndarray, cuts: np.ndarray,
    best: tuple,
) -> None:  # fmt: skip
    """The best cut lies beside a row of the rarer label. Where those are few, trying them beats a histogram."""
    start, middle, end = node
    first, last = (start, middle) if middle - start < end - middle else (middle, end)
    by_rows = (last - first) * (end - start + 30) * table.shape[1] // FACTORS < len(factors) * (end - start) // 2 + 600
    for attempt in range(2 * (last - first) if by_rows else 1):
        if by_rows:
            for factor in range(0, table.shape[1], FACTORS):
                ranks = load(table, members[first + attempt // 2] * table.shape[1] + factor, FACTORS)
                store(cuts, factor, ranks - attempt % 2)
        else:
            _cuts_from_histograms(table, members, node, factors, tallies, cuts)
        _try_cuts(table, members, node, 1, cuts, best)


@inlined
def _find_ranges(table: np.ndarray, members: np.ndarray, node: _Node, low: np.ndarray, high: np.ndarray) -> None:
    for first in range(0, table.shape[1], FACTORS):
        lowest, highest = filled(np.uint8(255), FACTORS), filled(np.uint8(0), FACTORS)
        for place in range(node.start, node.end):
            ranks = load(table, members[np.uint64(place)] * table.shape[1] + first, FACTORS)
            lowest, highest = min(lowest, ranks), max(highest, ranks)
        store(low, first, lowest)
        store(high, first, highest)


@inlined
def _draw_varying(factors: np.ndarray, low: np.ndarray, high: np.ndarray, most: int, random: np.ndarray) -> np.ndarray:
    """Up to `most` of the factors that vary, in a random order, so that ties fall at random."""
    drawn, remaining = 0, len(factors)
    while drawn < min(most, remaining):
        place = drawn + _random_below(random, remaining - drawn)
        factor = factors[place]
        varies = low[factor] < high[factor]
        target = drawn if varies else remaining - 1
        factors[place], factors[target] = factors[target], factor
        drawn, remaining = drawn + varies, remaining - (not varies)
    return factors[:drawn]


@inlined
def _partition(table: np.ndarray, members: np.ndarray, spare: np.ndarray, node: _Node, factor: int, cut: int) -> tuple:
    """The two children, with the landslides still in front; and the cut that lies midway between them."""
    lefts, rights, under, over, landslides_left = node.start, 0, 0, 255, 0
    for place in range(node.start, node.end):
        row = members[np.uint64(place)]
        rank = as_int(table[row, factor])
        goes_left = rank <= cut
        members[np.uint64(lefts)] = spare[np.uint64(rights)] = row
        lefts, rights = lefts + goes_left, rights + 1 - goes_left
        landslides_left += goes_left & (place < node.middle)
        under, over = max(under, rank * goes_left), min(over, rank + 256 * goes_left)
    for place in range(rights):
        members[np.uint64(lefts + place)] = spare[place]
    left = _Node(node.start, node.start + landslides_left, lefts)
    return left, _Node(lefts, lefts + node.middle - left.middle, node.end), (under + over - 1) // 2


@kernel
def _grow(
    table: np.ndarray, members: np.ndarray, factors: np.ndarray, tries: int, min_leaf: int, tallies: np.ndarray | None,
    random: np.ndarray, ranges: np.ndarray, gains: np.ndarray, spare: np.ndarray, nodes: np.ndarray,
) -> int:  # fmt: skip
    """Split every node that can be split, and count them. With no `tallies`, the cuts are random."""
    low, high, cuts, best, count, number = ranges[0], ranges[1], ranges[2], (gains, ranges[3]), 1, -1
    while (number := number + 1) < count:
        node = _Node(nodes[number, 0], nodes[number, 1], nodes[number, 2])
        if not (node.start < node.middle < node.end and node.end - node.start >= 2 * min_leaf):
            continue
        _find_ranges(table, members, node, low, high)
        tried = _draw_varying(factors, low, high, tries, random)
        for factor in tried:
            gains[factor] = -1
            if tallies is None:
                cuts[factor] = low[factor] + _random_below(random, as_int(high[factor] - low[factor]))
        if tallies is None:
            _try_cuts(table, members, node, min_leaf, cuts, best)
        else:
            _try_every_cut(table, members, node, tried, tallies, cuts, best)
        chosen, best_gain = 0, np.float32(-1)
        for factor in tried:
            if gains[factor] > best_gain:
                chosen, best_gain = as_int(factor), gains[factor]
        if best_gain >= 0:
            cut = as_int(best[1][chosen])
            left, right, midway = _partition(table, members, spare, node, chosen, cut)
            nodes[number, 3], nodes[number, 4], nodes[number, 5] = chosen, cut if tallies is None else midway, count
            for child in (left, right):
                nodes[count, 0], nodes[count, 1], nodes[count, 2] = child
                nodes[count, 3], nodes[count, 4], nodes[count, 5] = 0, 0, -1
                count += 1
    return count


class Grower(NamedTuple):
    """How a node is split: at the best Gini cut among `tries` random factors, or by default among all.

    A leaf's value is its share of landslides.

    If `randomised`, each factor offers one random cut (Geurts et al. 2006), and no leaf has under `min_leaf` rows.
    A leaf's value is then that share of `HIGHEST_WHOLE`, rounded, which is several times quicker to score.
    """

    factors: int
    tries: int | None = None
    randomised: bool = False
    min_leaf: int = 1

    def __call__(self, table: np.ndarray, landslides: np.ndarray, ground: np.ndarray, seed: int) -> tuple:
        """Take rows of a `padded` table. Give the tree, those rows in a new order, and the value of each one's leaf."""
        members = np.concatenate([landslides, ground], dtype=np.uint32, casting="unsafe")
        if len(members) > MOST_ROWS:
            raise ValueError(f"a tree takes at most {MOST_ROWS} rows")
        nodes = np.empty((2 * len(members), 6), np.int64)
        nodes[0] = 0, len(landslides), len(members), 0, 0, -1
        count = _grow(
            table, members, np.arange(self.factors, dtype=np.uint32), self.tries or self.factors, self.min_leaf,
            None if self.randomised else np.zeros((257, TALLIED), np.uint32), np.array([seed], np.uint64),
            np.zeros((4, table.shape[1]), np.uint8), np.zeros(table.shape[1], np.float32),
            np.empty_like(members), nodes,
        )  # fmt: skip
        start, middle, end, factor, cut, left = nodes[:count].T.astype(np.int32)
        leaves = np.flatnonzero(left < 0)
        leaves = leaves[np.argsort(start[leaves])]
        value = (middle - start) / (end - start)
        value = np.round(value * HIGHEST_WHOLE) if self.randomised else value
        return Tree(factor, cut, left, left + 1, value), members, np.repeat(value[leaves], (end - start)[leaves])
