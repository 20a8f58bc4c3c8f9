"""Read any window of any raster as float32 on the study's grid, with NaN where there is no data."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import rasterio
from pyproj import CRS
from rasterio.enums import MaskFlags, Resampling
from rasterio.warp import reproject

from landslip import limits
from landslip.errors import InputError, listing, suggestion
from landslip.grid import Grid, Window
from landslip.inputs import placement
from landslip.inputs.log import InputLog, existing_files
from landslip.inputs.nodata import mask_nodata
from landslip.study import Layer

RASTER_SUFFIXES = {".tif", ".tiff", ".asc", ".hgt", ".nc", ".nc4", ".img", ".vrt", ".jp2", ".bil", ".sdat"}
MOST_CELLS_AT_ONCE = 16_000_000
_LOCAL_CRS = "EPSG:3857"  # GDAL's warper wants one; the same on both sides changes nothing

# A file with no georeferencing is refused below. rasterio also warns of its own scratch rasters on threads.
warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)


class Field(Protocol):
    """Anything with a value at each cell of a grid."""

    def read(self, window: Window) -> np.ndarray: ...


def is_raster(path: Path) -> bool:
    return path.suffix.lower() in RASTER_SUFFIXES or (path / "hdr.adf").exists()


@contextmanager
def _opened(address: str, key: str) -> Iterator[Any]:
    try:
        with rasterio.open(address) as dataset:
            yield dataset
    except rasterio.errors.RasterioError as error:
        raise InputError(
            f"{key}: cannot read {address} as a raster; it may be truncated, damaged or of another kind. "
            f"({error.__cause__ or error})"
        ) from None


@dataclass(frozen=True)
class RasterFile:
    """One file on its own grid."""

    address: str
    key: str
    layer: Layer
    grid: Grid
    full_crs: CRS | None
    names: tuple[str | None, ...]
    unit: str | None
    tiled: bool
    masked: bool
    markers: tuple[float, ...]
    band: int = 0

    def with_band(self, band: int | str | None) -> "RasterFile":
        labels = [name or str(number) for number, name in enumerate(self.names, 1)]
        if band is None and len(labels) > 1:
            raise InputError(
                f"{self.key}: {self.address} has {len(labels)} bands ({listing(labels)}). "
                "Choose one with band = its number or name."
            )
        number = band or 1
        if isinstance(number, str):
            lower = [label.lower() for label in labels]
            if number.lower() not in lower:
                raise InputError(f"{self.key}: no band is named '{band}'. {suggestion(number, labels)}")
            number = lower.index(number.lower()) + 1
        if number > len(labels):
            raise InputError(f"{self.key}: there is no band {band}; {self.address} has {len(labels)}.")
        return replace(self, band=number)

    def with_layer(self, layer: Layer) -> "RasterFile":
        return replace(self, layer=layer)

    def band_tags(self) -> tuple[dict[str, str], list[dict[str, str]]]:
        with _opened(self.address, self.key) as dataset:
            return dataset.tags(), [dataset.tags(band) for band in dataset.indexes]

    def read(self, window: Window) -> np.ndarray:
        return self.read_bands(window, [self.band])[0]

    def read_bands(self, window: Window, bands: Sequence[int]) -> np.ndarray:
        part = window.overlap(self.grid.whole)
        if part == window:
            return self._read_inside(window, list(bands))
        values = np.full((len(bands), *window.shape), np.nan, np.float32)
        if part:
            values[:, *part.within(window)] = self._read_inside(part, list(bands))
        return values

    def _read_inside(self, window: Window, bands: list[int]) -> np.ndarray:
        row = self.grid.height - window.row - window.height if self.grid.south_up else window.row
        place = rasterio.windows.Window(window.col, row, window.width, window.height)
        with _opened(self.address, self.key) as dataset:
            values = dataset.read(bands, window=place, out_dtype="float32")
            if self.masked:
                values[dataset.read_masks(bands, window=place) == 0] = np.nan
            declared, scales, offsets = dataset.nodata, dataset.scales, dataset.offsets
        if declared is not None:  # GDAL clamps a float64 marker as it converts
            declared = float(np.clip(declared, np.finfo("f4").min, np.finfo("f4").max))
        mask_nodata(values, self.layer, f"{self.key} ({Path(self.address).name})", declared, self.markers)
        for band, plane in zip(bands, values):
            scale = scales[band - 1] if self.layer.scale is None else self.layer.scale
            offset = offsets[band - 1] if self.layer.offset is None else self.layer.offset
            if (scale, offset) != (1, 0):
                plane[:] = plane * np.float64(scale) + offset
        return np.ascontiguousarray(values[:, ::-1]) if self.grid.south_up else values


def _variable_address(path: Path, layer: Layer, key: str) -> str:
    if path.suffix.lower() not in (".nc", ".nc4"):
        return str(path)
    with _opened(str(path), key) as dataset:
        variables = [name.rsplit(":", 1)[1].lstrip("/") for name in dataset.subdatasets]
        variables = variables or [dataset.tags(1).get("NETCDF_VARNAME", "")]
    variables = [name for name in variables if not name.endswith(("_bnds", "_bounds"))]
    if layer.variable is None and len(variables) > 1:
        raise InputError(f'{key}: {path.name} holds {listing(variables)}. Choose one with variable = "...".')
    if layer.variable not in (None, *variables):
        raise InputError(f"{key}: no variable '{layer.variable}'. {suggestion(str(layer.variable), variables)}")
    return f'NETCDF:"{path}":{layer.variable or variables[0]}'


def open_files(layer: Layer, key: str, log: InputLog, max_cells: int = limits.CELLS) -> list[RasterFile]:
    """Read the headers of a layer's files."""
    return [_open_file(path, layer, key, log, max_cells) for path in existing_files(layer.path, key)]


def every_band(files: list[RasterFile]) -> list[RasterFile]:
    return [replace(file, band=band) for file in files for band in range(1, len(file.names) + 1)]


def require_size(height: int, width: int, subject: str, max_cells: int) -> None:
    advice = (
        f"That is {height:,} by {width:,}, or {height * width * 4 / 2**30:,.0f} GiB a factor. "
        "Clip it to the area, or raise [dem] max_cells if it is meant."
    )
    limits.refuse_past(max_cells, height * width, subject, "cells", advice)


def _open_file(path: Path, layer: Layer, key: str, log: InputLog, max_cells: int) -> RasterFile:
    address = _variable_address(path, layer, key)
    with _opened(address, key) as dataset:
        require_size(dataset.height, dataset.width, f"{key}: {path.name}", max_cells)
        width, turn_x, west, turn_y, height, top = dataset.transform[:6]
        if dataset.transform.is_identity or not dataset.count:
            raise InputError(f"{key}: {path.name} has no georeferencing, so its place and scale are unknown.")
        if turn_x or turn_y or width <= 0:
            raise InputError(f"{key}: {path.name} is rotated or mirrored. Warp it to a north-up grid first.")
        crs = placement.parse_crs(layer.crs or (dataset.crs and dataset.crs.to_wkt()), key)
        north = max(top, top + height * dataset.height)
        grid = Grid(
            west, north, width, abs(height), dataset.height, dataset.width, placement.horizontal(crs), height > 0
        )
        if crs is None and dataset.driver == "netCDF" and placement.looks_like_degrees(grid.bounds):
            grid = replace(grid, crs=CRS("EPSG:4326"))
        log.used(key, [path, *(Path(name) for name in dataset.files if not name.endswith(".ovr"))])
        flags = dataset.mask_flag_enums[0]
        return RasterFile(
            address,
            key,
            layer,
            grid,
            crs,
            dataset.descriptions,
            dataset.units[0],
            tiled=dataset.driver == "GTiff" and (dataset.width <= 2048 or dataset.block_shapes[0][1] <= 2048),
            masked=MaskFlags.per_dataset in flags,
            markers=(),
        )


@dataclass(frozen=True)
class Shifted:
    """A field whose cells coincide with the target's."""

    source: Field
    row: int
    col: int

    def read(self, window: Window) -> np.ndarray:
        return self.source.read(window._replace(row=window.row + self.row, col=window.col + self.col))


@dataclass(frozen=True)
class Warped:
    """A field resampled to another grid. Classes and angles are never interpolated."""

    source: Field
    source_grid: Grid
    grid: Grid
    discrete: bool

    def _source_window(self, window: Window) -> Window:
        bounds = placement.moved_bounds(self.grid.bounds_of(window), self.grid.crs, self.source_grid.crs)
        return self.source_grid.window_over(bounds)

    def read(self, window: Window) -> np.ndarray:
        values = window.blank()
        needed = self._source_window(window).padded(2).overlap(self.source_grid.whole)
        if needed is None:
            return values
        if needed.height * needed.width > MOST_CELLS_AT_ONCE and window.shape != (1, 1):
            for part in window.split((window.height + 1) // 2, (window.width + 1) // 2):
                values[part.within(window)] = self.read(part)
            return values
        middle = self._source_window(Window(self.grid.height // 2, self.grid.width // 2, 64, 64))
        finer = middle.height * middle.width > 2 * 64 * 64
        if self.discrete:
            resampling = Resampling.mode if finer else Resampling.nearest
        else:
            resampling = Resampling.average if finer else Resampling.bilinear
        source_crs, crs = (grid.crs.to_wkt() if grid.crs else _LOCAL_CRS for grid in (self.source_grid, self.grid))
        reproject(
            self.source.read(needed), values, resampling=resampling,
            src_transform=self.source_grid.transform_of(needed), src_crs=source_crs, src_nodata=np.nan,
            dst_transform=self.grid.transform_of(window), dst_crs=crs, dst_nodata=np.nan,
            XSCALE=1, YSCALE=1,  # else GDAL sizes its kernel by the window, and tiles would show
        )  # fmt: skip
        return values


def aligned(source: Field, source_grid: Grid, grid: Grid, discrete: bool = False) -> Field:
    if offset := grid.offset_in(source_grid):
        return source if offset == (0, 0) else Shifted(source, *offset)
    return Warped(source, source_grid, grid, discrete)


@dataclass(frozen=True)
class Mosaic:
    parts: tuple[Field, ...]

    def read(self, window: Window) -> np.ndarray:
        values = self.parts[0].read(window)
        for part in self.parts[1:]:
            np.copyto(values, part.read(window), where=np.isnan(values))
        return values


def mosaic(files: list[RasterFile], discrete: bool = False) -> tuple[Field, Grid]:
    """Join files on the first one's lattice."""
    first = files[0].grid
    if len(files) == 1:
        return files[0], first
    if len({file.grid.crs is None for file in files}) > 1:
        raise InputError(f'{files[0].key}: only some of its files have a CRS. Add crs = "...".')
    extents = np.array([placement.moved_bounds(file.grid.bounds, file.grid.crs, first.crs) for file in files])
    (west, south), (east, north) = extents[:, :2].min(axis=0), extents[:, 2:].max(axis=0)
    grid = first.part(first.window_over((west, south, east, north)))
    return Mosaic(tuple(aligned(file, file.grid, grid, discrete) for file in files)), grid


def placed(own: Grid, grid: Grid, key: str, log: InputLog) -> Grid:
    """A layer's own grid with its CRS settled, once it is known to reach the study's."""
    own = replace(own, crs=placement.settle_crs(own.crs, grid, key, log))
    if own.crs is not None and own.crs.is_geographic and own.bounds[2] > 180:  # longitudes from 0 to 360
        turned = replace(own, west=own.west - 360)
        if not placement.reaches_grid(own.bounds, own.crs, grid) and placement.reaches_grid(
            turned.bounds, own.crs, grid
        ):
            return turned
    if not placement.reaches_grid(own.bounds, own.crs, grid):
        raise placement.misplaced(key, own.bounds, own.crs, grid)
    return own


def quick_to_read(field: Field, files: list[RasterFile]) -> bool:
    """Whether reading a tile costs too little to be worth caching."""
    return not isinstance(field, Warped) and all(file.tiled for file in files)


def read_whole(read: Callable[[Window], np.ndarray], whole: Window) -> np.ndarray:
    values = np.empty(whole.shape, np.float32)
    for band in whole.split(max(1, MOST_CELLS_AT_ONCE // whole.width), whole.width):
        values[band.within(whole)] = read(band)
    return values
