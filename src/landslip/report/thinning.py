"""Show a large grid in fewer pixels, without ever hiding its worst ground."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from landslip._compute.parallel import on_threads
from landslip.core.grid import Field, Grid, Window
from landslip.io.sources import BLOCK

Reader = Callable[[Window], dict[str, np.ndarray]]


def step_for(grid: Grid, most_pixels: float, longest_side: int = 8000) -> int:
    """How many cells go along a pixel's side."""
    return math.ceil(max(math.sqrt(grid.cells / most_pixels), max(grid.whole.shape) / longest_side))


def thinned_grid(grid: Grid, step: int) -> Grid:
    """Each of its cells is exactly `step` by `step` of the grid's, so it may overhang to the east and south."""
    height, width = (-(-side // step) for side in grid.whole.shape)
    return replace(
        grid, cell_width=grid.cell_width * step, cell_height=grid.cell_height * step, height=height, width=width
    )


def by_pixel(values: np.ndarray, step: int) -> np.ndarray:
    """A last axis that lists each pixel's cells."""
    height, width = -(-values.shape[0] // step), -(-values.shape[1] // step)
    padded = np.pad(values, [(0, -side % step) for side in values.shape], "edge")
    return padded.reshape(height, step, width, step).swapaxes(1, 2).reshape(height, width, -1)


def highest(values: np.ndarray, step: int) -> np.ndarray:
    """Of each pixel's cells. NaN only where all are."""
    for _ in range(2 if step > 1 else 0):  # down the columns, then along the rows
        greatest = values[::step].copy()
        for part in (values[first::step] for first in range(1, step)):
            np.fmax(greatest[: len(part)], part, out=greatest[: len(part)])
        values = greatest.T
    return values


def worst_class(numbers: np.ndarray, step: int, count: int) -> np.ndarray:
    """`count` classes are in order. "Unknown" follows them, and outweighs only the low ones."""
    numbers = np.nan_to_num(numbers).astype(np.uint8)
    if step == 1:
        return numbers
    order = np.insert(np.arange(count + 1, dtype=np.uint8), count // 2 + 1, count + 1)
    return order[highest(order.argsort().astype(np.uint8)[numbers], step)]


def assembled(read: Reader, grid: Grid, step: int) -> dict[str, np.ndarray]:
    """Join the pixels that `read` makes of each block of cells."""
    side, thinned = max(BLOCK // step, 1) * step, thinned_grid(grid, step)
    blocks, images = grid.whole.split(side, side), {}
    for block, parts in zip(blocks, on_threads(read, blocks)):
        for name, part in parts.items():
            if name not in images:
                images[name] = np.empty(thinned.whole.shape, part.dtype)
            images[name][Window(block.row // step, block.col // step, *part.shape).within(thinned.whole)] = part
    return images


def middle_cells(field: Field, grid: Grid, step: int) -> np.ndarray:
    """One cell of each pixel, for a smooth layer such as the heights."""

    def read(block: Window) -> dict[str, np.ndarray]:
        rows, cols = (np.minimum(np.arange(0, side, step) + step // 2, side - 1) for side in block.shape)
        return {"values": field.read(block)[np.ix_(rows, cols)]}

    return assembled(read, grid, step)["values"]
