"""Work on a grid of labels, cell by cell. -1 is no label."""

import numpy as np

from landslip._compute.jit import inlined, kernel
from landslip.core.grid import Field, Window

FIRST_MARGIN = 32  # cells around a tile, which nearly always hold the strips that reach into it


@inlined
def root(parent: np.ndarray, cell: int) -> int:
    while parent[cell] != cell:
        parent[cell] = parent[parent[cell]]
        cell = parent[cell]
    return cell


@kernel
def connected_parts(labels: np.ndarray) -> np.ndarray:
    """Number the parts whose cells share a label and join by their sides."""
    width, flat = labels.shape[1], labels.ravel()
    parent = np.arange(len(flat), dtype=np.int32)
    for row in range(labels.shape[0]):
        for cell in range(row * width, (row + 1) * width):
            if cell > row * width and flat[cell] == flat[cell - 1]:
                parent[cell] = parent[cell - 1]
            if row and flat[cell] == flat[cell - width]:
                first, second = root(parent, cell), root(parent, cell - width)
                parent[max(first, second)] = min(first, second)
    parts, count = np.full(len(flat), -1, np.int32), 0
    for cell in range(len(flat)):
        if flat[cell] >= 0:
            parts[cell] = count if parent[cell] == cell else parts[parent[cell]]
            count += parent[cell] == cell
    return parts.reshape(labels.shape)


@inlined
def _rightful_unit(labels: np.ndarray, row: int, col: int) -> int:
    """The cell's own if they share a 2 x 2 block; else one that it completes a block with, or lies beside."""
    own = completes = beside = labels[row, col]
    for down, across in ((1, 1), (-1, -1), (1, -1), (-1, 1)):
        if 0 <= row + down < labels.shape[0] and 0 <= col + across < labels.shape[1]:
            corner = labels[row + down, col + across]
            sides = (labels[row + down, col] == corner) + (labels[row, col + across] == corner)
            if corner == own and sides == 2:
                return own
            if corner != own and corner >= 0:
                completes, beside = corner if sides == 2 else completes, corner if sides == 1 else beside
    return beside if completes == own else completes


@kernel
def _thin_cells(labels: np.ndarray) -> np.ndarray:
    """Those that share no 2 x 2 block with their own unit. No other cell ever changes its unit."""
    thin = labels >= 0
    for row in range(labels.shape[0] - 1):
        upper, lower = labels[row], labels[row + 1]
        mixed = (upper[:-1] != upper[1:]) | (upper[:-1] != lower[:-1]) | (upper[:-1] != lower[1:])
        for line in (thin[row], thin[row + 1]):
            for col in range(len(mixed)):
                line[col] &= mixed[col]
            for col in range(len(mixed)):
                line[col + 1] &= mixed[col]
    return thin


@kernel
def _crosses_margin(thin: np.ndarray, margin: int) -> bool:
    """Whether a chain of thin cells leads from the window's edge to the tile inside its margin."""
    height, width = thin.shape
    front = [(row, col) for row in (-1, height) for col in range(width)]
    front += [(row, col) for col in (-1, width) for row in range(height)]
    seen = np.zeros(thin.shape, np.bool_)
    while front:
        top, left = front.pop()
        if margin <= top < height - margin and margin <= left < width - margin:
            return True
        for row in range(max(top - 1, 0), min(top + 2, height)):
            for col in range(max(left - 1, 0), min(left + 2, width)):
                if thin[row, col] and not seen[row, col]:
                    seen[row, col] = True
                    front.append((row, col))
    return False


@kernel
def _shave(labels: np.ndarray, thin: np.ndarray) -> None:
    """Give the cells of one-cell tails to their neighbours, sweeping each way in turn."""
    rows, cols = np.nonzero(thin)
    unsettled = np.ones((labels.shape[0] + 2, labels.shape[1] + 2), np.bool_)  # again once a neighbour changes
    for sweep in range(8):
        for index in range(len(rows)):
            place = len(rows) - 1 - index if sweep % 2 else index
            row, col = rows[place], cols[place]
            if unsettled[row + 1, col + 1]:
                unsettled[row + 1, col + 1], unit = False, _rightful_unit(labels, row, col)
                if unit != labels[row, col]:
                    labels[row, col] = unit
                    unsettled[row : row + 3, col : col + 3] = True


def without_strips(units: Field, tile: Window) -> np.ndarray:
    """The tile's labels, as shaving the whole grid would leave them. The margin grows until it holds its strips."""
    margin = FIRST_MARGIN
    while _crosses_margin(thin := _thin_cells(labels := units.read(tile.padded(margin))), margin):
        margin *= 2
    _shave(labels, thin)
    return labels[margin:-margin, margin:-margin].copy()
