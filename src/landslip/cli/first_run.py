"""The first run after installing compiles every kernel. A second process compiles about half of them meanwhile.

Numba keeps what either compiles in its cache on disk, where the other finds it.
"""

import importlib
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from landslip._compute.jit import kernel
from landslip._compute.parallel import computing, resources


@kernel
def _probe() -> None:
    """If this is not in the cache, nor are the others likely to be."""


@contextmanager
def compiling_ahead() -> Iterator[None]:
    if resources().threads > 1:
        _probe()
    if not _probe.stats.cache_misses or not _probe.stats.cache_path:  # type: ignore[attr-defined]
        yield
        return
    quiet = subprocess.DEVNULL
    with subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=quiet, stdout=quiet, stderr=quiet) as process:
        try:
            yield
        finally:
            process.terminate()


def rehearse() -> None:
    """Go through a run's steps on a tiny slope, but for those at its start, which the run is compiling itself."""
    from landslip.core.array_field import ArrayField
    from landslip.core.grid import Grid
    from landslip.terrain import distance, multiscale, surface

    grid, z = Grid(0, 0, 10, 10, 20, 20, None), np.indices((20, 20), np.float32).sum(axis=0)
    surface.Surface(ArrayField(z), grid, surface.COLUMNS).read(grid.whole)
    distance.Distance(np.zeros((1, 4)), grid).read(grid.whole)
    multiscale.Multiscale(ArrayField(z), grid, multiscale.COLUMNS).read(grid.whole)

    from landslip.models.growing import Grower, padded
    from landslip.models.scoring import products
    from landslip.models.scoring.trees import Trees

    ranks = z.astype(np.uint8)
    tree = Grower(20, randomised=True)(padded(ranks), np.arange(10), np.arange(10, 20), 0)[0]
    Trees.of([tree, tree])(ranks)
    products.nearest_squared(z, z)

    from landslip.terrain.runout.reach import reach_map
    from landslip.terrain.runout.settings import Reach

    reach_map(ArrayField(z * 10), grid, ArrayField(z / 40), Reach().travel_angles)
    importlib.import_module("matplotlib.font_manager")  # which lists the machine's fonts, once


if __name__ == "__main__":
    with computing(threads=1):
        rehearse()
