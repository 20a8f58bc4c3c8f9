"""The whole study file, format 1."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from landslip import limits, names
from landslip.errors import require_choice
from landslip.study.layers import (
    Breaks,
    Dem,
    Factor,
    Inventory,
    Layer,
    Moment,
    Names,
    Positive,
    Section,
    Sites,
    Table,
    Units,
)

FORMAT = 1
STUDY_FILE = "study.toml"  # the one that a folder stands for


def _one_of(what: str, choices: Any) -> AfterValidator:
    return AfterValidator(lambda name: require_choice(what, name, choices))


Scheme = Annotated[str, _one_of("class scheme", names.CLASS_SCHEMES)]


class Area(Section):
    boundary: Layer | None = None
    surveyed: Layer | None = None


class Terrain(Section):
    factors: Names = Field(default_factory=lambda: ["auto"])
    stream_area: Positive | None = None
    breaks: dict[str, Breaks] = Field(default_factory=dict)


class Method(Section):
    """A model with its negatives and encoding. From Python, `name` may be a scikit-learn classifier."""

    name: Any = "auto"
    negatives: Annotated[str, _one_of("sampler", names.NEGATIVES)] | None = None
    encoding: Annotated[str, _one_of("encoding", names.ENCODINGS)] = "none"
    tune: bool = False
    options: dict[str, Any] = Field(default_factory=dict)
    buffer: Positive = 500.0
    low_slope: Annotated[float, Field(gt=0, lt=90)] = 10.0
    factor_classes: Annotated[int, Field(ge=2, le=50)] = 8
    factor_scheme: Scheme = "quantiles"
    label: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        """Read "svm+som+certainty-factor": a model, then a sampler or an encoding or both."""
        if not isinstance(value, str):
            return {"name": value} if hasattr(value, "fit") else value
        name, *parts = (part.strip() for part in value.split("+"))
        method = {"name": name}
        for part in parts:
            require_choice("sampler or encoding", part, names.NEGATIVES + names.ENCODINGS)
            key = "negatives" if part in names.NEGATIVES else "encoding"
            if method.setdefault(key, part) != part:
                raise ValueError(f"'{value}' names the {key} twice")
        return method

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not hasattr(self.name, "fit"):
            require_choice("model", str(self.name), names.MODELS)
        if self.family != "two-class" and (self.negatives or self.tune):
            two_class = [name for name, entry in names.MODELS.items() if entry.family == "two-class"]
            raise ValueError(f"'{self.name}' takes no negatives and no tuning; {', '.join(two_class)} do")
        if self.family in ("bivariate", "floor") and (self.encoding != "none" or self.options):
            raise ValueError(f"'{self.name}' takes no encoding and no options")
        return self

    @property
    def family(self) -> names.Family:
        return names.MODELS[self.name].family if isinstance(self.name, str) else "two-class"

    @property
    def multiscale(self) -> bool:
        return isinstance(self.name, str) and names.MODELS[self.name].multiscale

    @property
    def title(self) -> str:
        name = self.name if isinstance(self.name, str) else type(self.name).__name__
        parts = [name, self.negatives, self.encoding != "none" and self.encoding, self.tune and "tuned"]
        return self.label or "+".join(part for part in parts if part)


class Validation(Section):
    scheme: Annotated[str, _one_of("validation", names.VALIDATIONS)] = "spatial"
    folds: Annotated[int, Field(ge=2, le=50)] = 5
    repeats: Annotated[int, Field(ge=2, le=200)] = 5
    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.3
    test_from: Moment | None = None
    refits: Annotated[int, Field(ge=0, le=200)] = 8

    @field_validator("refits")
    @classmethod
    def _enough_refits(cls, refits: int) -> int:
        if 0 < refits < 4:
            raise ValueError("must be 0, or at least 4")
        return refits


class Classes(Section):
    scheme: Scheme = "natural-breaks"
    count: Annotated[int, Field(ge=2, le=10)] = 5
    breaks: Annotated[Breaks, Field(min_length=1, max_length=9)] | None = None

    @field_validator("breaks")
    @classmethod
    def _are_scores(cls, breaks: list[float] | None) -> list[float] | None:
        if breaks and not 0 < breaks[0] <= breaks[-1] < 1:
            raise ValueError("must lie between 0 and 1, without the ends")
        return breaks


class Screening(Section):
    apply: bool = False
    by: Literal["correlation", "vif"] = "correlation"
    max_correlation: Annotated[float, Field(gt=0, le=1)] = 0.7
    max_vif: Annotated[float, Field(gt=1)] = 10.0


class Compare(Section):
    methods: list[Method] = Field(default_factory=list)


class Study(Section):
    """Everything that decides a result. Make one with `load_study`."""

    format: int = FORMAT
    title: str | None = None
    simulated: bool = False
    credit: str | None = None
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    pool: Annotated[int, Field(ge=1000, le=5_000_000)] = 100_000

    dem: Dem | None = None
    inventory: Inventory | None = None
    area: Area = Field(default_factory=Area)
    terrain: Terrain = Field(default_factory=Terrain)
    factors: dict[str, Factor] = Field(default_factory=dict, max_length=limits.FACTORS)
    units: Units = Field(default_factory=Units)
    table: Table | None = None
    sites: Sites | None = None

    screening: Screening = Field(default_factory=Screening)
    model: Method = Field(default_factory=Method)
    validation: Validation = Field(default_factory=Validation)
    classes: Classes = Field(default_factory=Classes)
    compare: Compare = Field(default_factory=Compare)

    _file: Path | None = None

    @field_validator("format")
    @classmethod
    def _known_format(cls, number: int) -> int:
        if number != FORMAT:
            raise ValueError(f"is {number}, but this release reads format {FORMAT}. Upgrade landslip")
        return number

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.dem or self.factors or self.table or self.units.path):
            raise ValueError("needs a [dem], [factors], [units] with a path, or a [table]")
        if self.table and (self.dem or self.factors or self.inventory or self.units != Units()):
            raise ValueError("a [table] stands alone: it takes no [dem], [factors], [inventory] or [units]")
        if self.table and self.area != Area():
            raise ValueError("a [table] takes no [area]: choose its rows with 'where'")
        if self.units.label and self.inventory:
            raise ValueError("give either [units] label or an [inventory], not both")
        if len({file_stem(name).lower() for name in self.factors}) < len(self.factors):
            raise ValueError("two factors' names differ only in letter case or punctuation")
        return self

    @property
    def file(self) -> Path | None:
        return self._file

    @property
    def heading(self) -> str:
        if self.title or self._file is None:
            return self.title or "study"
        return self._file.parent.name if self._file.name == STUDY_FILE else self._file.stem

    def settings(self) -> dict[str, Any]:
        """Every setting as plain data, for the run's record."""
        return self.model_dump(mode="json", exclude_none=True, fallback=repr)


def file_stem(name: str) -> str:
    """A factor's name as a file name that is safe on every system."""
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]|^\.', "_", name) or "_"
