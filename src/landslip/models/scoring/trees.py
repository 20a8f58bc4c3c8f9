"""The one scorer for tree ensembles: bagging, forests, boosting and isolation forests."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from landslip._compute.jit import kernel
from landslip.core.storable import storable
from landslip.models.scoring.bitsliced import CELLS, sum_leaves
from landslip.models.scoring.tree_program import MOST_LEAVES, Program, compile_trees

SORTING_SPLITS = 50  # a tree; smaller trees do not repay sorting the rows


class Tree(NamedTuple):
    """Node 0 is the root. A row goes left if its factor is at most the threshold; a leaf's left is -1."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray


def _narrowed(tree: Tree) -> Iterator[Tree]:
    """Write a tree with too many leaves for one code as a sum of trees, each zero on one side of a fork."""
    if (tree.left < 0).sum() < MOST_LEAVES:
        yield tree
        return
    fork = 0
    while min(tree.left[tree.left[fork]], tree.left[tree.right[fork]]) < 0:
        fork = tree.right[fork] if tree.left[tree.left[fork]] < 0 else tree.left[fork]
    for side, cut in enumerate((tree.left[fork], tree.right[fork])):
        left, value = tree.left.copy(), tree.value.copy()
        left[cut], value[cut] = -1, 0
        if side:  # the leaves above the fork count once
            value[_reached(left, tree.right, stop=fork)] = 0
        kept = _reached(left, tree.right)
        number = np.cumsum(kept) - 1
        renumbered = (np.where(left < 0, -1, number[child])[kept] for child in (left, tree.right))
        yield from _narrowed(Tree(tree.feature[kept], tree.threshold[kept], *renumbered, value[kept]))  # type: ignore[call-arg]


def _reached(left: np.ndarray, right: np.ndarray, stop: int = -1) -> np.ndarray:
    reached, level = np.zeros(len(left), bool), np.array([0])
    while len(level):
        reached[level] = True
        level = level[(left[level] >= 0) & (level != stop)]
        level = np.concatenate([left[level], right[level]])
    return reached


@kernel
def _walk(rows: np.ndarray, feature: np.ndarray, threshold: np.ndarray, children: np.ndarray) -> np.ndarray:
    """Each row's leaf in a lone tree, which does not repay the cost of bit slicing."""
    leaves = np.empty(len(rows), np.uint32)
    for row in range(len(rows)):
        node = np.uint32(0)
        while children[0, node] >= 0:
            node = np.uint32(children[int(rows[row, np.uint32(feature[node])] > threshold[node]), node])
        leaves[row] = node
    return leaves


@storable("Trees")
@dataclass(frozen=True)
class Trees:
    """Scores a row by the sum of its leaves' values. The arrays are those of every `Tree`, end to end."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray
    roots: np.ndarray

    @classmethod
    def of(cls, trees: Iterable[Tree]) -> "Trees":
        parts = [part for tree in trees for part in _narrowed(tree)]
        feature, exact, left, right, value = map(np.concatenate, zip(*parts))
        sizes = [len(part.left) for part in parts]
        roots = np.cumsum(sizes) - sizes
        left, right = (
            np.where(left < 0, -1, child + np.repeat(roots, sizes)).astype(np.int32) for child in (left, right)
        )
        # Rows are float32, so rounding a threshold down keeps every comparison as it was.
        threshold = exact.astype(np.float32)
        threshold = np.where(threshold > exact, np.nextafter(threshold, np.float32(-np.inf)), threshold)
        return cls(np.maximum(feature, 0).astype(np.int32), threshold, left, right, value.astype(np.float64), roots)

    @classmethod
    def joined(cls, ensembles: Sequence["Trees"]) -> "Trees":
        if len(ensembles) == 1:
            return ensembles[0]
        starts = np.cumsum([0, *(len(trees.left) for trees in ensembles)]).tolist()
        parts = [
            (own.feature, own.threshold, *(np.where(to < 0, -1, to + start) for to in (own.left, own.right)),
             own.value, own.roots + start)
            for own, start in zip(ensembles, starts)
        ]  # fmt: skip
        return cls(*map(np.concatenate, zip(*parts)))

    def __post_init__(self) -> None:
        """The kernels check no index, so a file must not be able to supply a bad one."""
        nodes, inner = len(self.left), np.flatnonzero(self.left >= 0)
        arrays = (self.feature, self.threshold, self.left, self.right, self.value, self.roots)
        sound = [array.dtype.char for array in arrays[:5]] == [
            np.dtype(kind).char for kind in ("i4", "f4", "i4", "i4", "f8")
        ]
        if sound := sound and all(array.shape == (nodes,) for array in arrays[:5]) and self.roots.ndim == 1:
            sizes = np.diff(self.roots, append=nodes)
            ends = np.repeat(self.roots + sizes, sizes)[inner]
            children = np.concatenate([self.left[inner], self.right[inner]])
            sound = bool(
                ((children > np.tile(inner, 2)) & (children < np.tile(ends, 2))).all()
                and (np.bincount(np.append(children, self.roots), minlength=nodes) == 1).all()
                and sizes.max() < 2 * MOST_LEAVES - 1
                and 0 <= self.feature.min() <= self.feature.max() < 2**16
                and not np.isnan(self.threshold[inner]).any()
            )
        if not sound:
            raise ValueError("its trees are malformed")

    @cached_property
    def _alone(self) -> "Ensembles":
        return Ensembles((self,))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        if len(self.roots) > 1:
            return self._alone(rows)[0]
        _require_columns(self.feature, rows)
        children = np.array([self.left, self.right])
        return self.value[_walk(np.asarray(rows, np.float32), self.feature, self.threshold, children)]


def _require_columns(features: np.ndarray, rows: np.ndarray) -> None:
    if features.max(initial=0) >= rows.shape[1]:
        raise ValueError(f"the trees need {features.max() + 1} columns, not {rows.shape[1]}")


@dataclass(frozen=True)
class Ensembles:
    """Gives each ensemble's sums. They share one ranking of the rows among all their thresholds."""

    members: tuple[Trees, ...]

    @cached_property
    def _program(self) -> Program:
        trees, counts = Trees.joined(self.members), [len(member.roots) for member in self.members]
        owners = np.repeat(np.arange(len(counts)), counts)
        return compile_trees(trees.feature, trees.threshold, trees.left, trees.right, trees.value, trees.roots, owners)

    @cached_property
    def _leading_factors(self) -> np.ndarray:
        """The two that send most rows their separate ways, to judge by the first ensemble's upper splits."""
        trees = self.members[0]
        nodes, uses = trees.roots, np.zeros(trees.feature.max() + 1)
        for depth in range(7):
            nodes = nodes[trees.left[nodes] >= 0]
            uses += np.bincount(trees.feature[nodes], minlength=len(uses)) / 2**depth
            nodes = np.concatenate([trees.left[nodes], trees.right[nodes]])
        return np.resize(np.argsort(-uses), 2)

    def __call__(self, rows: np.ndarray) -> list[np.ndarray]:
        program = self._program
        _require_columns(program.factors[:, 0], rows)
        columns = np.require(rows.T, np.uint8 if rows.dtype == np.uint8 else np.float32, ["C", "W"])
        if len(rows) <= CELLS or len(program.steps) < SORTING_SPLITS * len(program.trees):
            return list(sum_leaves(columns, program))
        order, back = _alike_together(*columns[self._leading_factors]), np.empty(len(rows), np.intp)
        back[order] = np.arange(len(rows))
        return list(sum_leaves(columns.take(order, axis=1), program).take(back, axis=1))


def _alike_together(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """An order in which each batch of rows spans little of two factors, so that it skips most of every tree."""
    strip = CELLS * int(np.ceil(np.sqrt(len(first) / CELLS)))
    kind: Any = "stable" if first.dtype == np.uint8 else None  # a radix sort, for ranks
    strips = np.split(np.argsort(first, kind=kind), range(strip, len(first), strip))
    return np.concatenate([rows[np.argsort(second[rows], kind=kind)] for rows in strips])
