"""The settings of a model, and of the screening of its factors."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from landslip.core import names
from landslip.core.errors import require_choice
from landslip.core.parsing import parse_section
from landslip.core.settings import Positive, Scheme, Section, one_of
from landslip.models.shalstab.settings import Soil


class Method(Section):
    """A model with its negatives and encoding. From Python, `name` may be a scikit-learn classifier."""

    name: Any = "auto"
    negatives: Annotated[str, one_of("sampler", names.NEGATIVES)] | None = None
    encoding: Annotated[str, one_of("encoding", names.ENCODINGS)] = "none"
    factors: Literal["standard", "multiscale"] | None = None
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
        """Read "svm+som+certainty-factor": a model, then any of a sampler, an encoding and a set of factors."""
        if not isinstance(value, str):
            return {"name": value} if hasattr(value, "fit") else value
        name, *parts = (part.strip() for part in value.split("+"))
        method = {"name": name}
        for part in parts:
            require_choice("sampler or encoding", part, names.NEGATIVES + names.ENCODINGS + names.FACTOR_SETS)
            key = "negatives" if part in names.NEGATIVES else "encoding" if part in names.ENCODINGS else "factors"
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
        if self.family == "physical":
            if self.encoding != "none":
                raise ValueError(f"'{self.name}' takes no encoding")
            parse_section(Soil, self.options, "options")
        return self

    @property
    def _entry(self) -> names.ModelEntry:
        return names.MODELS[self.name] if isinstance(self.name, str) else names.ModelEntry("two-class", "", "")

    @property
    def family(self) -> names.Family:
        return self._entry.family

    @property
    def multiscale(self) -> bool:
        return self.factors == "multiscale" if self.factors else self._entry.multiscale

    @property
    def needs_inventory(self) -> bool:
        return self.family not in ("physical", "floor")

    @property
    def averages_cells(self) -> bool:
        return self._entry.averages_cells

    @property
    def takes_footprints(self) -> bool:
        return self._entry.takes_footprints

    @property
    def enough_ground(self) -> int | None:
        return self._entry.enough_ground

    def lighter(self) -> "Method":
        """A quicker version with much the same scores, for the many fits behind uncertainty and class breaks."""
        return self.model_copy(update={"options": dict(self._entry.light_options) | self.options})

    @property
    def title(self) -> str:
        name = self.name if isinstance(self.name, str) else type(self.name).__name__
        parts = [name, self.negatives, self.encoding != "none" and self.encoding, self.factors, self.tune and "tuned"]
        return self.label or "+".join(part for part in parts if part)


class Screening(Section):
    apply: bool = False
    by: Literal["correlation", "vif"] = "correlation"
    importance: Literal["gini", "gain-ratio"] = "gini"  # which of two redundant factors stays
    max_correlation: Annotated[float, Field(gt=0, le=1)] = 0.7
    max_vif: Annotated[float, Field(gt=1)] = 10.0
