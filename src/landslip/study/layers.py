"""The sections of a study file that name a file."""

import datetime
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from landslip import limits


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _from_study_folder(path: Path, info: ValidationInfo) -> Path:
    folder = (info.context or {}).get("folder", Path())
    return (folder / Path(str(path).replace("\\", "/")).expanduser()).resolve()


def _rising(values: list[float]) -> list[float]:
    if any(not low < high for low, high in pairwise(values)):
        raise ValueError("each break must be above the one before")
    return values


File = Annotated[Path, AfterValidator(_from_study_folder)]
Files = Annotated[list[File], BeforeValidator(_as_list)]
Names = Annotated[list[str], BeforeValidator(_as_list)]
Breaks = Annotated[list[float], AfterValidator(_rising)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Band = Annotated[int, Field(ge=1)] | str
Moment = int | datetime.date | str


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Range(Section):
    min: float | datetime.date | None = None
    max: float | datetime.date | None = None


Value = bool | float | str


class Layer(Section):
    """A file, and what may have to be said to read it rightly."""

    path: Files = Field(default_factory=list)
    crs: str | int | None = None
    band: Band | None = None
    variable: str | None = None
    nodata: Annotated[list[float], BeforeValidator(_as_list)] | Literal["none"] = Field(default_factory=list)
    scale: float | None = None
    offset: float | None = None
    layer: str | None = None
    encoding: str | None = None
    where: dict[str, Range | Value | list[Value]] = Field(default_factory=dict)
    x: str | None = None
    y: str | None = None
    sheet: str | None = None
    header_row: Annotated[int, Field(ge=1)] | None = None
    decimal: Literal[".", ","] | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str | Path | list) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.check()
        return self

    def check(self) -> None:
        if not self.path:
            raise ValueError("needs a path")

    def at(self, path: list[Path], **changes: Any) -> Self:
        return self.model_copy(update={"path": path, **changes})


class Dem(Layer):
    z_unit: Literal["m", "ft", "us-ft"] | None = None
    cell_size: Positive | None = None
    max_cells: Annotated[int, Field(ge=1)] = limits.CELLS


class Inventory(Layer):
    label: str | Literal[False] | None = None
    date: str | None = None


INDICES = {  # (first - second) / (first + second)
    "ndvi": ("nir", "red"),
    "ndwi": ("green", "nir"),
    "ndbi": ("swir1", "nir"),
    "urban-index": ("swir2", "nir"),
}
BandName = Literal["green", "red", "nir", "swir1", "swir2", "cloud"]

SOURCE_KEYS = ("path", "files", "distance_to", "density_of", "interpolate", "of")
NEEDS = {
    "radius": ("density_of",),
    "attribute": ("path", "interpolate"),
    "interpolate": ("attribute",),
    "of": ("focal",),
    "bands": ("index",),
    "files": ("index",),
    "cloud_values": ("index",),
    "cloud_bits": ("index",),
    "index": ("bands", "files"),
    "rain": ("path",),
    "over": ("rain",),
    "gauges": ("rain",),
    "station": ("gauges",),
    "summary": ("path", "files"),
    "months": ("summary",),
    "percentile": ("summary",),
    "dates": ("summary", "rain"),
    "start": ("step",),
    "step": ("start",),
}
NUMBERS_ONLY = ("distance_to", "density_of", "interpolate", "index", "rain", "summary", "focal", "breaks")


class Factor(Layer):
    categorical: bool = False
    circular: bool = False
    unit: str = ""
    breaks: Breaks = Field(default_factory=list)
    bias: bool = False
    trusted: bool = False

    attribute: str | None = None
    distance_to: Files = Field(default_factory=list)
    density_of: Files = Field(default_factory=list)
    radius: Positive | None = None
    interpolate: Files = Field(default_factory=list)
    of: str | None = None
    focal: Annotated[int, Field(ge=3, le=limits.WINDOW_CELLS)] | None = None

    index: Literal["ndvi", "ndwi", "ndbi", "urban-index"] | None = None
    bands: dict[BandName, Band] = Field(default_factory=dict)
    files: dict[BandName, Files] = Field(default_factory=dict)
    cloud_values: list[int] = Field(default_factory=list)
    cloud_bits: list[Annotated[int, Field(ge=0, le=23)]] = Field(default_factory=list)
    summary: Literal["mean", "percentile", "monthly-mean"] | None = None
    percentile: Annotated[float, Field(ge=0, le=100)] | None = None
    months: list[Annotated[int, Field(ge=1, le=12)]] = Field(default_factory=list)

    rain: Literal["annual-mean", "max-total"] | None = None
    over: str | None = None
    gauges: Layer | None = None
    station: str | None = None
    dates: list[datetime.datetime | datetime.date] = Field(default_factory=list)
    start: datetime.datetime | datetime.date | None = None
    step: str | None = None

    def _has(self, key: str) -> bool:
        return getattr(self, key) not in (None, [], {})

    def check(self) -> None:
        if sum(map(self._has, SOURCE_KEYS)) != 1:
            raise ValueError(f"needs exactly one of {', '.join(SOURCE_KEYS)}")
        for key, needed in NEEDS.items():
            if self._has(key) and not any(map(self._has, needed)):
                raise ValueError(f"'{key}' needs {' or '.join(map(repr, needed))}")
        if self.categorical and self.circular:
            raise ValueError("cannot be both categorical and circular")
        if (self.categorical or self.circular) and (keys := list(filter(self._has, NUMBERS_ONLY))):
            raise ValueError(f"'{keys[0]}' is for plain numbers, not categorical or circular factors")
        if self.rain and (self.summary or self.index or self.attribute):
            raise ValueError("'rain' cannot be combined with summary, index or attribute")
        if self.focal and self.focal % 2 == 0:
            raise ValueError(f"focal must be an odd number of cells, not {self.focal}")
        if (self.rain == "max-total") != self._has("over"):
            raise ValueError('rain = "max-total" and a length such as over = "3 days" go together')
        if (self.summary == "percentile") != self._has("percentile"):
            raise ValueError('summary = "percentile" and a value such as percentile = 95 go together')
        given = self.bands or self.files
        if self.index and (missing := [band for band in INDICES[self.index] if band not in given]):
            raise ValueError(f"{self.index} needs the band {' and '.join(missing)}")
        if (self.cloud_values or self.cloud_bits) and "cloud" not in given:
            raise ValueError("cloud_values and cloud_bits need a 'cloud' entry in bands or files")


class Columns(Layer):
    """A file whose rows are mapping units, and whose columns may be factors."""

    label: str | None = None
    date: str | None = None
    slope: str | None = None
    group: str | None = None
    columns: Names | None = None
    ignore: Names = Field(default_factory=list)
    categorical: Names = Field(default_factory=list)
    circular: Names = Field(default_factory=list)
    bias: Names = Field(default_factory=list)
    trusted: Names = Field(default_factory=list)


class Table(Columns):
    area: str | None = None


class Units(Columns):
    kind: Literal["cells", "slope"] | None = None
    min_area: Positive | None = None
    max_variance: Annotated[float, Field(gt=0, le=1)] | None = None
    threshold: Positive | None = None

    def check(self) -> None:
        if self.path and self.kind:
            raise ValueError("takes either a path to your own polygons or a kind, not both")
        if not self.path and (self.label or self.columns):
            raise ValueError("label and columns need a path to your own polygons")
        if self.threshold and (self.min_area or self.max_variance):
            raise ValueError("threshold gives plain half-basins, which take no min_area or max_variance")


class Sites(Layer):
    level: str | None = None
    levels: Annotated[list[str], Field(min_length=4, max_length=4)] | None = None
    radius: Positive = 1000.0
    breaks: Annotated[Breaks, Field(min_length=3, max_length=3)] | None = None
    model: Literal["mlp", "svm", "svm-one-against-all"] = "mlp"
    refits: Annotated[int, Field(ge=2, le=1000)] = 20
