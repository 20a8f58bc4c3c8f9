"""What is known of a raster before its cells are read, and the cells of files that GDAL reads."""

import copy
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags

from landslip._compute.parallel import resources
from landslip.core.errors import InputError
from landslip.core.grid import Window
from landslip.io.writers.geotiff import GDAL_CACHE_BYTES


@dataclass(frozen=True)
class BandHeader:
    name: str | None
    unit: str | None
    scale: float
    offset: float


@dataclass(frozen=True)
class Header:
    """A raster's description of itself, whether it is a file or an array."""

    name: str
    transform: rasterio.Affine
    height: int
    width: int
    crs: str | None
    dtype: str
    bands: tuple[BandHeader, ...]
    nodata: tuple[float, ...]
    quick: bool  # any window can be read without decoding much else
    alpha: int | None = None  # the number of the band that is 0 where the others have no data
    dates: tuple[Any, ...] = ()  # of the bands, where there is a time axis
    tags: Mapping[str, str] = field(default_factory=dict)
    path: Path | None = None


class Store(Protocol):
    """A raster's cells as they are stored: not unpacked, and with rows in their own order."""

    def read(self, bands: Sequence[int], window: Window, dtype: str) -> np.ndarray:
        """A new array of bands, rows and columns. Bands count from 1."""


@contextmanager
def opened(address: str, key: str) -> Iterator[Any]:
    try:
        with rasterio.open(address) as dataset:
            yield dataset
    except rasterio.errors.RasterioError as error:
        raise InputError(
            f"{key}: cannot read {address} as a raster; it may be truncated, damaged or of another kind. "
            f"({error.__cause__ or error})",
            key,
        ) from None


def header_of(dataset: Any, name: str, path: Path | None = None) -> Header:
    """Describe an open rasterio dataset."""
    alpha = [band for band, colour in zip(dataset.indexes, dataset.colorinterp) if colour == ColorInterp.alpha]
    return Header(
        name,
        dataset.transform,
        dataset.height,
        dataset.width,
        dataset.crs.to_wkt() if dataset.crs else None,
        dataset.dtypes[0] if dataset.count else "float32",
        tuple(map(BandHeader, dataset.descriptions, dataset.units, dataset.scales, dataset.offsets)),
        () if dataset.nodata is None else (dataset.nodata,),
        quick=dataset.driver == "GTiff" and (dataset.width <= 2048 or dataset.block_shapes[0][1] <= 2048),
        alpha=alpha[0] if alpha and dataset.count > 1 else None,
        tags=dataset.tags(),
        path=path,
    )


def has_mask(dataset: Any) -> bool:
    """Whether a mask, other than an alpha band, marks the cells with no data."""
    return any(MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags for flags in dataset.mask_flag_enums)


@dataclass(frozen=True)
class GdalStore:
    """Opens the file for each read, so that threads and cluster workers can share it."""

    address: str
    key: str
    masked: bool

    def read(self, bands: Sequence[int], window: Window, dtype: str) -> np.ndarray:
        place = rasterio.windows.Window(window.col, window.row, window.width, window.height)
        with opened(self.address, self.key) as dataset:
            values = dataset.read(list(bands), window=place, out_dtype=dtype)
            if self.masked:
                values[dataset.read_masks(list(bands), window=place) == 0] = np.nan
        return values


@dataclass(frozen=True)
class DecodedStore:
    """A small file, with one band decoded once for the many passes over it."""

    source: Store
    band: int
    values: np.ndarray

    @classmethod
    def of(cls, source: Store, band: int, whole: Window) -> "DecodedStore":
        with rasterio.Env(GDAL_NUM_THREADS=resources().threads, GDAL_CACHEMAX=GDAL_CACHE_BYTES):
            return cls(source, band, source.read([band], whole, "float32"))

    def read(self, bands: Sequence[int], window: Window, dtype: str) -> np.ndarray:
        if (*bands, dtype) != (self.band, "float32"):
            return self.source.read(bands, window, dtype)
        return self.values[:, *window.within(Window(0, 0, 0, 0))].copy()

    def __reduce__(self) -> Any:
        """A cluster's workers read the file, so that its cells are not sent with every task."""
        return copy.copy, (self.source,)


def open_gdal(path: Path, key: str) -> tuple[Header, Store, list[Path]]:
    """A file's header, its cells, and the files that they come from."""
    # A file with no georeferencing gets our own message.
    quietly = warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning)
    with quietly, opened(str(path), key) as dataset:
        files = [path, *(Path(name) for name in dataset.files if not name.endswith(".ovr"))]
        return header_of(dataset, path.name, path), GdalStore(str(path), key, has_mask(dataset)), files
