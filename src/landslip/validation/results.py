"""How one method did on held-out landslides."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from landslip.core.display import Described
from landslip.core.sample import Sample
from landslip.models.fitted import Fitted
from landslip.validation.customary import CustomaryResult
from landslip.validation.intervals import Influence
from landslip.validation.measures import CURVE_SHARES, Ranking
from landslip.validation.splits import Split

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(eq=False, repr=False)
class ValidationResult(Described):
    """How a method did on landslides that it was not fitted on. `cross_validate` makes one.

    Attributes
    ----------
    method, scheme : str
        What was tested, and how landslides were held out.
    slope_alone : ValidationResult or None
        The floor to beat: the slope angle as the score, on the same folds.
    beside : ValidationResult or None
        The same method under a second scheme, if one was asked for.
    importance : pandas.DataFrame
        The held-out AUC that is lost when each group of factors is shuffled, the greatest first.
    customary : CustomaryResult or None
        With ``customary=True``: the test that most papers report, against as many negatives as landslides.
    fixed_test : ValidationResult or None
        With ``test=...``: how a fit to all of the dataset ranks that other inventory or table.

    Examples
    --------
    >>> scores = landslip.cross_validate(data, "logistic")
    >>> low, high = scores.interval
    >>> 0.5 < low < scores.auc < high
    True
    >>> len(scores.folds), int(scores.predictions["landslides"].sum())
    (5, 80)
    """

    method: str
    scheme: str
    tests: list[Sample]
    rankings: list[Ranking]
    measures: list[dict[str, float]]  # for each fold
    influence: Influence
    splits: list[Split]
    blocks: list[np.ndarray]  # for each fold: the cluster of each test row
    fits: list[Fitted] = field(default_factory=list)
    slope_alone: "ValidationResult | None" = None
    beside: "ValidationResult | None" = None
    importance: pd.DataFrame = field(default_factory=pd.DataFrame)
    details: dict[str, Any] = field(default_factory=dict)
    customary: CustomaryResult | None = None
    fixed_test: "ValidationResult | None" = None

    @property
    def auc(self) -> float:
        """The area under the prediction-rate curve, averaged over the folds. Chance gives 0.5."""
        return float(np.mean([ranking.auc for ranking in self.rankings]))

    @property
    def interval(self) -> tuple[float, float]:
        """The AUC's 95% interval."""
        low, high = self.influence.interval(self.auc)
        return max(low, 0.0), min(high, 1.0)

    @property
    def folds(self) -> pd.DataFrame:
        """Every measure, with a row for each fold."""
        table = pd.DataFrame(self.measures, index=pd.RangeIndex(1, len(self.measures) + 1, name="fold"))
        table.insert(0, "landslides", [len(ranking.landslides) for ranking in self.rankings])
        return table

    @property
    def curve(self) -> pd.Series:
        """The prediction rate: the share of held-out landslides in each highest-scoring share of the area."""
        shares = np.mean([ranking.curve() for ranking in self.rankings], axis=0)
        return pd.Series(shares, pd.Index(CURVE_SHARES, name="area_share"), name="landslide_share")

    @property
    def predictions(self) -> pd.DataFrame:
        """Each tested unit's fold, held-out score, landslides and the area that it stands for.

        With coordinates it is a GeoDataFrame of points. Of cells, it holds the landslides' and a random pool.
        """
        table = self.prediction_table()
        if "x" not in table:
            return table
        import geopandas as gpd

        points = gpd.points_from_xy(table.pop("x"), table.pop("y"))
        return gpd.GeoDataFrame(table, geometry=points, crs=self.tests[0].crs)

    def prediction_table(self) -> pd.DataFrame:
        """As `predictions`, with the columns x and y in place of points."""
        parts = []
        for number, (test, ranking) in enumerate(zip(self.tests, self.rankings), 1):
            part = {
                "unit": test.unit + 1,
                "fold": number,
                "score": ranking.scores,
                "landslides": test.counts,
                "area": test.area,
            }
            part |= {} if test.place is None else dict(zip("xy", test.place.T))
            parts.append(pd.DataFrame(part)[(test.counts > 0) | (test.area > 0)])
        return pd.concat(parts, ignore_index=True)

    def lead_over(self, other: "ValidationResult") -> dict[str, Any]:
        """The paired difference in AUC from a result on the same folds, with its 95% interval."""
        low, high = (self.influence - other.influence).interval(self.auc - other.auc)
        return {"difference": self.auc - other.auc, "interval": [low, high], "distinct": low > 0 or high < 0}

    def summary(self) -> dict[str, Any]:
        """Every figure as plain data, as in `metrics.json`."""
        table = self.folds
        summary: dict[str, Any] = {
            str(name): {"mean": values.mean(), "sd": values.std(), "folds": values.tolist()}
            for name, values in table.drop(columns="landslides").items()
        }
        summary["auc"] |= {"interval": list(self.interval), "independent_groups": round(self.influence.groups, 1)}
        summary |= {"landslides": table["landslides"].tolist(), "curve": self.curve.tolist(), **self.details}
        if self.slope_alone:
            summary |= {"slope_alone": self.slope_alone.summary(), "lead_over_slope": self.lead_over(self.slope_alone)}
        return summary

    def further_tests(self) -> dict[str, Any]:
        """The figures of the customary and the fixed test, where they were asked for."""
        tests = {"customary": self.customary, "fixed_test": self.fixed_test}
        return {name: test.summary() for name, test in tests.items() if test}

    def pooled(self) -> Ranking:
        """All the folds' test rows as one."""
        starts = np.cumsum([0, *(len(ranking.scores) for ranking in self.rankings)])
        scores, area, unlabelled, weights = (
            np.concatenate([getattr(ranking, name) for ranking in self.rankings])
            for name in ("scores", "area", "unlabelled", "landslide_weights")
        )
        landslides = np.concatenate([ranking.landslides + start for ranking, start in zip(self.rankings, starts)])
        return Ranking(scores, area, landslides, unlabelled, weights)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the prediction-rate curve beside that of slope alone, on `ax` or on new axes."""
        return plot_curves([self, *filter(None, [self.beside, self.slope_alone])], ax)

    def _facts(self) -> dict[str, object]:
        return {
            "method": self.method,
            "held out": f"{self.folds['landslides'].sum():,} landslides in {len(self.rankings)} {self.scheme} folds",
            "AUC": "{:.3f} (95% interval {:.3f} to {:.3f})".format(self.auc, *self.interval),
            "slope alone": self.slope_alone and f"{self.slope_alone.auc:.3f}",
            "customary ROC AUC": self.customary and f"{self.customary.folds['roc_auc'].mean():.3f}",
            "AUC on the fixed test": self.fixed_test and f"{self.fixed_test.auc:.3f}",
        }


def plot_curves(results: list[ValidationResult], ax: "Axes | None") -> "Axes":
    from landslip.plotting.curves import axes_or_new, draw_rate_curves

    curves = {f"{each.method}, {each.scheme} ({each.auc:.3f})": each.curve.tolist() for each in results}
    ax = axes_or_new(ax)
    ax.legend(draw_rate_curves(ax, curves, "the area", floor="slope,"), curves, loc="lower right")
    return ax
