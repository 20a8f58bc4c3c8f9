"""Grow the trees of a bagged ensemble, on factors that are ranked from 0 to 255.

scikit-learn sorts at every node and validates its input for every tree. With a thousand trees of about a thousand
rows that is most of a run.
"""

from typing import NamedTuple

import numpy as np

from landslip._compute.jit import as_int, inlined, kernel
from landslip.models.best_cuts import FACTORS, MOST_ROWS, TALLIED, Node, find_ranges, try_cuts, try_every_cut
from landslip.models.scoring.tree_program import HIGHEST_WHOLE
from landslip.models.scoring.trees import Tree

START, MIDDLE, END, FACTOR, CUT, LEFT = range(6)  # the columns of the table of nodes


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
def _partition(table: np.ndarray, members: np.ndarray, spare: np.ndarray, node: Node, factor: int, cut: int) -> tuple:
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
    left = Node(node.start, node.start + landslides_left, lefts)
    return left, Node(lefts, lefts + node.middle - left.middle, node.end), (under + over - 1) // 2


@kernel
def _grow(
    table: np.ndarray, members: np.ndarray, factors: np.ndarray, tries: int, min_leaf: int, tallies: np.ndarray | None,
    random: np.ndarray, ranges: np.ndarray, gains: np.ndarray, spare: np.ndarray, nodes: np.ndarray,
) -> int:  # fmt: skip
    """Split every node that can be split, and count the nodes. With no `tallies`, the cuts are random.

    `ranges`, `gains` and `spare` are room to work in.
    """
    low, high, cuts, best, count, number = ranges[0], ranges[1], ranges[2], (gains, ranges[3]), 1, -1
    while (number := number + 1) < count:
        node = Node(nodes[number, START], nodes[number, MIDDLE], nodes[number, END])
        if not (node.start < node.middle < node.end and node.end - node.start >= 2 * min_leaf):
            continue
        find_ranges(table, members, node, low, high)
        tried = _draw_varying(factors, low, high, tries, random)
        for factor in tried:
            gains[factor] = -1
            if tallies is None:
                cuts[factor] = low[factor] + _random_below(random, as_int(high[factor] - low[factor]))
        if tallies is None:
            try_cuts(table, members, node, min_leaf, cuts, best)
        else:
            try_every_cut(table, members, node, tried, tallies, cuts, best)
        chosen, best_gain = 0, np.float32(-1)
        for factor in tried:
            if gains[factor] > best_gain:
                chosen, best_gain = as_int(factor), gains[factor]
        if best_gain >= 0:
            cut = as_int(best[1][chosen])
            left, right, midway = _partition(table, members, spare, node, chosen, cut)
            nodes[number, FACTOR], nodes[number, LEFT] = chosen, count
            nodes[number, CUT] = cut if tallies is None else midway
            for child in (left, right):
                nodes[count, START], nodes[count, MIDDLE], nodes[count, END] = child
                nodes[count, FACTOR], nodes[count, CUT], nodes[count, LEFT] = 0, 0, -1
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
