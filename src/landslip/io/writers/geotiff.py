"""Write GeoTIFFs tile by tile."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil

from landslip.core.grid import Grid, Window

BLOCK = 256
GDAL_CACHE_BYTES = 64 * 2**20


class RasterWriter:
    def __init__(self, dataset: Any, grid: Grid) -> None:
        self._dataset, self._grid = dataset, grid

    def write(self, window: Window, values: np.ndarray) -> None:
        row = window.row
        if self._grid.south_up:
            row, values = self._grid.height - row - window.height, values[::-1]
        place = rasterio.windows.Window(window.col, row, window.width, window.height)
        self._dataset.write(values[None], window=place)


@contextmanager
def writing_raster(
    path: Path,
    grid: Grid,
    description: str,
    *,
    colours: Mapping[int, tuple[int, ...]] | None = None,
    tags: Mapping[str, str] | None = None,
    cloud_optimised: bool = True,
) -> Iterator[RasterWriter]:
    """Float32 with NaN for no data; or, given colours, class numbers with 0 for no data."""
    transform = grid.transform_of(grid.whole)
    if grid.south_up:
        transform = rasterio.Affine(grid.cell_width, 0, grid.west, 0, grid.cell_height, grid.bounds[1])
    plain = path.with_suffix(".plain") if cloud_optimised else path
    try:
        with rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES):
            with rasterio.open(
                plain, "w", driver="GTiff", height=grid.height, width=grid.width, count=1,
                dtype="uint8" if colours else "float32", nodata=0 if colours else np.nan,
                crs=grid.crs.to_wkt() if grid.crs else None, transform=transform,
                tiled=True, blockxsize=BLOCK, blockysize=BLOCK, bigtiff="IF_SAFER",
            ) as dataset:  # fmt: skip
                dataset.set_band_description(1, description)
                dataset.update_tags(**(tags or {}))
                if colours:
                    dataset.write_colormap(1, colours)
                yield RasterWriter(dataset, grid)
            _require_every_block(plain)
            if cloud_optimised:
                _copy_as_cog(plain, path)
                plain.unlink()
                _require_every_block(path)
    except rasterio.errors.RasterioError as error:
        raise _disk_error(error, path) from error


def _disk_error(error: Exception, path: Path) -> OSError:
    return OSError(0, f"the disk may be full ({error.__cause__ or error})", str(path))


def _copy_as_cog(plain: Path, path: Path) -> None:
    try:
        rasterio.shutil.copy(
            plain, path, driver="COG", compress="DEFLATE", level=1, num_threads="ALL_CPUS",
            overview_resampling="NEAREST", bigtiff="IF_SAFER",
        )  # fmt: skip
    except Exception as error:  # GDAL's errors come through here in classes that rasterio keeps private
        raise _disk_error(error, path) from error


def _require_every_block(path: Path) -> None:
    """GDAL only logs a write that fails while a file is being closed."""
    size = path.stat().st_size
    with rasterio.open(path) as dataset:
        for row, col in np.ndindex(*(-(-side // block) for side, block in zip(dataset.shape, dataset.block_shapes[0]))):
            start, length = (
                int(dataset.get_tag_item(f"BLOCK_{item}_{col}_{row}", "TIFF", bidx=1) or 0)
                for item in ("OFFSET", "SIZE")
            )
            if not start or not length or start + length > size:
                raise OSError(0, "it was cut short; the disk may be full", str(path))
