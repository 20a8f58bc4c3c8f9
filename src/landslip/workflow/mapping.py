"""A scored area: its layers, its table of units, and the area in each class."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from landslip._compute.parallel import on_threads
from landslip.core import legend
from landslip.core.grid import Field
from landslip.io.arrays import to_data_array
from landslip.io.writers.layers import Product
from landslip.terrain.runout.settings import TravelAngles
from landslip.units.base import INVENTORY_GAP, NOT_SURVEYED, SURVEYED, PieceResults, Units
from landslip.units.tabular import TabularUnits
from landslip.validation.applicability import INCOMPLETE, LIKE, UNLIKE
from landslip.validation.classes import class_table, classes_of
from landslip.validation.density import DensityCurve, TimeSpan
from landslip.workflow.scoring import OnDemand, Piece, RowScorer

if TYPE_CHECKING:
    import xarray as xr

SCORE = Product("susceptibility", "score", "susceptibility score")
CLASSES = Product("classes", "class", "susceptibility class")
UNCERTAINTY = Product("uncertainty", "uncertainty", "standard deviation of the score over refits")
DISSIMILARITY = Product("dissimilarity", "dissimilarity", "dissimilarity index")
APPLICABILITY = Product("applicability", "applicability", "applicability", legend.APPLICABILITY)
GAPS = Product("inventory_gaps", "survey", "where landslides were looked for", legend.SURVEY)
DENSITY = Product("density", "density", "expected landslides per km² over the inventory's span")
YEARLY_RATE = Product("yearly_rate", "yearly_rate", "expected landslides per km² a year")
STABILITY = [
    Product("critical_rainfall", "critical_rainfall", "steady rain in mm/day at which the slope fails"),
    Product("factor_of_safety", "factor_of_safety", "factor of safety in the storm"),
    Product("failure_chance", "failure_chance", "chance of failure in the storm"),
]
LEAST_NAMED_SHARE = 0.005  # of the area, for a factor to be named as out of range


@dataclass(frozen=True)
class Totals:
    """Areas, summed over the whole map."""

    by_class: np.ndarray
    surveyed: np.ndarray  # by class
    agreed: np.ndarray  # by class: where the refits give the map's own class
    by_applicability: np.ndarray
    by_survey: np.ndarray
    out_of_range: np.ndarray  # by factor


@dataclass(eq=False)
class MappedArea:
    units: Units
    scorer: RowScorer
    results: PieceResults
    breaks: np.ndarray
    density: DensityCurve | None = None
    has_unsurveyed: bool = False
    marks_unknown: bool = False  # whether unfamiliar ground is kept out of the low classes
    time_span: TimeSpan = field(default_factory=TimeSpan)
    travel_angles: TravelAngles | None = None  # if the reach is mapped
    further_layers: dict[Product, Field] = field(default_factory=dict)

    @property
    def is_lazy(self) -> bool:
        return isinstance(self.results, OnDemand)

    @property
    def classes(self) -> legend.Classes:
        return legend.susceptibility_classes(len(self.breaks) + 1) + (legend.UNKNOWN,) * self.marks_unknown

    @property
    def products(self) -> list[Product]:
        """The results that every unit has."""
        products = [SCORE, CLASSES._replace(classes=self.classes)]
        products += [DENSITY] * (self.density is not None and self.units.has_area)
        products += [YEARLY_RATE] * (DENSITY in products and self.time_span.years is not None)
        products += STABILITY * bool(self.scorer.physics)
        products += [UNCERTAINTY] * self.scorer.has_refits
        products += [DISSIMILARITY, APPLICABILITY] * bool(self.scorer.applicability)
        return products + [GAPS] * self.has_unsurveyed

    def _piece(self, number: int, names: Sequence[str]) -> Piece:
        """Stored results, and those that follow from them."""
        sources = {
            "class": ["score", "applicability"][: 1 + self.marks_unknown],
            "density": ["score"],
            "yearly_rate": ["score"],
        }
        piece = dict(self.results(number, list({source for name in names for source in sources.get(name, [name])})))
        if "class" in names:
            level, count = classes_of(piece["score"], self.breaks), len(self.breaks) + 1
            if self.marks_unknown:
                level[(level < count // 2) & (piece["applicability"] != LIKE)] = count
            piece["class"] = level + 1
        if self.density and {"density", "yearly_rate"} & set(names):
            piece["density"] = self.density(piece["score"])
            piece["yearly_rate"] = piece["density"] / np.float32(self.time_span.years or np.nan)
        return piece

    def layers(self) -> dict[Product, Field]:
        """Each result for any window of the grid. A table's rows have none."""
        layers = {product: self.units.layer(self._piece, product.column, product.dtype) for product in self.products}
        return {product: layer for product, layer in layers.items() if layer} | self.further_layers

    def values(self, product: Product) -> np.ndarray:
        assert isinstance(self.units, TabularUnits)
        return self.units.values(self._piece, product.column, product.dtype)

    def table(self) -> tuple[pd.DataFrame, dict[str, str]]:
        """The polygons or rows with their results, and the name that each result's column was given."""
        assert isinstance(self.units, TabularUnits)
        results: dict[str, Any] = {}
        for product in self.products:
            results[product.column] = values = self.values(product)
            if product.classes:
                results[f"{product.column}_name"] = np.array([None, *(name for name, _ in product.classes)])[values]
        if DENSITY.column in results:
            results |= self.time_span.outlook(results[DENSITY.column] * self.units.area / 1e6)
        return self.units.table(results)

    def to_library_object(self) -> "xr.Dataset | pd.DataFrame":
        units, grid = self.units, self.units.grid
        if isinstance(units, TabularUnits):
            table = self.table()[0]
            table = table if units.index is None else table.set_axis(units.index)
            if grid is None or units.points is None:
                return table
            shapes = gpd.points_from_xy(*units.points.T) if units.shapes is None else units.shapes
            return gpd.GeoDataFrame(table.rename(columns={"geometry": "geometry_"}), geometry=shapes, crs=grid.crs)
        import xarray as xr

        assert grid
        return xr.Dataset(
            {
                product.name: to_data_array(
                    layer, grid, product.name, product.dtype, long_name=product.description, **product.tags
                )
                for product, layer in self.layers().items()
            }
        )

    @cached_property
    def totals(self) -> Totals:
        count, applicability = len(self.classes), self.scorer.applicability
        names = ["class", "area", "survey"] + ["range"] * self.scorer.has_refits
        names += ["applicability", "out_of_range"] * bool(applicability)

        def of_piece(number: int) -> list[np.ndarray]:
            piece = self._piece(number, names)
            level, area = piece["class"] - 1, piece["area"].astype(float)
            agreed = self.scorer.has_refits and (classes_of(piece["range"], self.breaks) == level).all(axis=0)
            return [
                *(np.bincount(level, area * part, count) for part in (True, piece["survey"] == SURVEYED, agreed)),
                np.bincount(piece["applicability"], area, 4) if applicability else np.zeros(4),
                np.bincount(piece["survey"], area, 4),
                piece["out_of_range"] if applicability else np.zeros(0),
            ]

        by_piece = on_threads(of_piece, range(len(self.units.pieces())))
        return Totals(*(np.sum(parts, axis=0) for parts in zip(*by_piece)))

    def class_table(self, **columns: Any) -> list[dict[str, Any]]:
        area = self.totals.by_class
        if self.scorer.has_refits:
            columns = {"stable_share": self.totals.agreed / np.where(area > 0, area, np.nan), **columns}
        return class_table(area, [0.0, *map(float, self.breaks), 1.0], self.units.has_area, **columns)

    def trust(self, factor_names: Sequence[str]) -> dict[str, Any]:
        """Shares of the map that should be read with care."""
        totals, whole = self.totals, self.totals.by_class.sum()
        trust: dict[str, Any] = {"stable_share": totals.agreed.sum() / whole} if self.scorer.has_refits else {}
        if self.marks_unknown:
            trust["unknown_share"] = totals.by_class[-1] / whole
        trust["inventory_gap_share"], trust["not_surveyed_share"] = (
            totals.by_survey[[INVENTORY_GAP, NOT_SURVEYED]] / whole
        )
        if applicability := self.scorer.applicability:
            trust["unlike_share"], trust["incomplete_share"] = totals.by_applicability[[UNLIKE, INCOMPLETE]] / whole
            outside = [
                {"factor": factor_names[int(column)], "share": area / whole, "low": low, "high": high}
                for (column, low, high), area in zip(applicability.familiar_ranges, totals.out_of_range)
                if area >= LEAST_NAMED_SHARE * whole
            ]
            trust["out_of_range"] = sorted(outside, key=lambda row: -row["share"])
        return trust
