"""From a score to the expected number of landslides on a square kilometre, calibrated on held-out scores."""

from dataclasses import dataclass, replace

import numpy as np

from landslip.core.odds import odds_of
from landslip.core.settings import Positive, Section
from landslip.core.storable import storable
from landslip.validation.measures import Ranking

KNOTS = (0.04, 0.15, 0.4, 0.75)  # quantiles of the held-out landslides' scores, at which the curve may bend
STIFFNESS = 5.0  # against bends, in landslides' worth of evidence
LOWEST_SCORE = 0.002


def _log_odds(scores: np.ndarray) -> np.ndarray:
    return np.log(odds_of(np.maximum(scores, LOWEST_SCORE)))


class TimeSpan(Section):
    """The [density] section: how long the inventory covers, and the period to give chances for. Both are in years."""

    years: Positive | None = None
    period: Positive = 50.0

    def outlook(self, expected: np.ndarray) -> dict[str, np.ndarray]:
        """From the landslides expected over the inventory's span. The chance takes them to be independent."""
        if self.years is None:
            return {"expected_landslides": expected}
        return {"expected_landslides": expected, "chance_in_period": -np.expm1(-expected * self.period / self.years)}


@storable("DensityCurve")
@dataclass(frozen=True)
class DensityCurve:
    """Log density against the score's log odds: straight between knots, never falling, and level past the ends."""

    knots: np.ndarray
    log_density: np.ndarray  # per km²

    @classmethod
    def fit(cls, held_out: Ranking) -> "DensityCurve":
        """Poisson regression of the held-out landslides on their ground."""
        from scipy.optimize import minimize
        from scipy.special import logsumexp, softmax

        log_odds, ground = _log_odds(held_out.scores), held_out.area > 0
        slid, weights = log_odds[held_out.landslides], held_out.landslide_weights
        top = min(np.quantile(slid, 0.99), log_odds[ground].max())  # few landslides must not set a steep tail
        knots = np.unique(np.minimum([log_odds.min(), *np.quantile(slid, KNOTS), top], top))
        rises = np.clip(log_odds[:, None] - knots[:-1], 0, np.diff(knots))
        observed, log_area, rises = (
            weights @ rises[held_out.landslides],
            np.log(held_out.area[ground] / 1e6),
            rises[ground],
        )

        def loss(slopes: np.ndarray) -> tuple[float, np.ndarray]:
            expected, bends = log_area + rises @ slopes, slopes - slopes.mean()
            value = weights.sum() * logsumexp(expected) - observed @ slopes + STIFFNESS / 2 * bends @ bends
            return value, weights.sum() * softmax(expected) @ rises - observed + STIFFNESS * bends

        slopes = np.ones(len(knots) - 1)
        if len(slopes):
            slopes = minimize(loss, slopes, jac=True, method="L-BFGS-B", bounds=[(0, 10)] * len(slopes)).x
        level = np.log(weights.sum()) - logsumexp(log_area + rises @ slopes)
        return cls(knots, level + np.append(0, np.cumsum(slopes * np.diff(knots))))

    def totalling(self, landslides: float, scores: np.ndarray, area: np.ndarray) -> "DensityCurve":
        """The same shape, scaled so that this ground expects so many landslides."""
        return replace(self, log_density=self.log_density + np.log(landslides / (self(scores) @ area / 1e6)))

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(np.interp(_log_odds(scores), self.knots, self.log_density)).astype(np.float32)
