"""The ways to choose negatives among the unlabelled rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from landslip._compute.draws import draw, seed_from
from landslip.core.breaks import class_breaks
from landslip.core.columns import Column
from landslip.core.errors import InputError
from landslip.models.encoding import weight_encoding
from landslip.models.scoring.scorers import score
from landslip.models.sparse_ground import sparse_ground

SOM_NEURONS = 4
CANDIDATES_A_LANDSLIDE = 5


@dataclass(frozen=True)
class SpatialContext:
    """What a sampler may know of each row besides its factors.

    Pass it to `TwoClass.fit` as `ground`.

    Parameters
    ----------
    xy : ndarray of shape (n_rows, 2), optional
        Coordinates in metres. The "buffer", "low-density" and "isolation-mixture" samplers need them.
    slope : ndarray of shape (n_rows,), optional
        Slope in degrees. The "low-slope" sampler needs it.
    frequency_ratios : callable, optional
        Returns each row's frequency ratios, for the "som" samplers. By default they are computed from the factors.

    Examples
    --------
    >>> import numpy as np
    >>> from landslip import TwoClass
    >>> slope = np.linspace(0, 45, 200)
    >>> model = landslip.TwoClass(negatives="low-slope", low_slope=10, random_state=0)
    >>> model = model.fit(slope[:, None], slope > 40, ground=landslip.SpatialContext(slope=slope))
    >>> bool(slope[model.negatives_].max() < 10)
    True
    """

    xy: np.ndarray | None = None  # metres
    slope: np.ndarray | None = None  # degrees
    frequency_ratios: Callable[[], np.ndarray] | None = None


Ground = SpatialContext  # its name in the estimators' `ground` argument


@dataclass(frozen=True)
class Request:
    X: np.ndarray
    landslide: np.ndarray
    count: int
    ground: SpatialContext
    buffer: float
    low_slope: float
    random: np.random.Generator

    @property
    def unlabelled(self) -> np.ndarray:
        return np.flatnonzero(~self.landslide)


def _beyond_buffer(request: Request) -> np.ndarray:
    from scipy.spatial import KDTree

    xy, rows = request.ground.xy, request.unlabelled
    if xy is None:
        raise InputError("negatives = 'buffer' needs coordinates.")
    return rows[KDTree(xy[request.landslide]).query(xy[rows])[0] > request.buffer]


def _low_slope(request: Request) -> np.ndarray:
    if request.ground.slope is None:
        raise InputError("negatives = 'low-slope' needs a DEM, or a column named under 'slope'.")
    return request.unlabelled[request.ground.slope[request.unlabelled] < request.low_slope]


def _frequency_ratios(request: Request) -> np.ndarray:
    if request.ground.frequency_ratios:
        return request.ground.frequency_ratios()

    X = request.X
    columns: Sequence[Column] = [Column(str(index)) for index in range(X.shape[1])]
    slid, area = request.landslide * 1.0, np.ones(len(X))
    encoding, _ = weight_encoding(X, columns, range(X.shape[1]), slid, area, "frequency-ratio")
    return encoding(X)


def _outside_top_cluster(request: Request) -> np.ndarray:
    from minisom import MiniSom

    ratios = _frequency_ratios(request)
    ratios = (ratios - ratios.min(axis=0)) / np.maximum(np.ptp(ratios, axis=0), 1e-12)
    som = MiniSom(
        1, SOM_NEURONS, ratios.shape[1], sigma=0.5, learning_rate=0.5, random_seed=seed_from(request.random),
        decay_function=lambda start, step, steps: start + (0.01 - start) * step / steps,
    )  # fmt: skip
    training_rows = ratios[request.random.choice(request.unlabelled, 1000)]
    som.random_weights_init(training_rows)
    som.train(training_rows, 1000)
    cluster = np.argmin([((ratios - neuron) ** 2).sum(axis=1) for neuron in som.get_weights()[0]], axis=0)
    density = np.bincount(cluster, request.landslide, SOM_NEURONS) / np.maximum(
        np.bincount(cluster, None, SOM_NEURONS), 1
    )
    return request.unlabelled[cluster[request.unlabelled] != density.argmax()]


def _rejected_by_one_class_svm(request: Request, candidates: np.ndarray) -> np.ndarray:
    from landslip.models.one_class import OneClass

    model = OneClass(nu=0.1, random_state=seed_from(request.random)).fit(request.X, request.landslide)
    shuffled = request.random.permutation(candidates)
    size = CANDIDATES_A_LANDSLIDE * request.count
    kept = candidates[:0]
    for start in range(0, len(shuffled), size):
        batch = shuffled[start : start + size]
        kept = np.append(kept, batch[score(model.scorer_, request.X[batch]) < 0.5])
        if len(kept) >= request.count:
            break
    return kept


def _very_low_by_isolation(request: Request) -> np.ndarray:
    from landslip.models.one_class import Isolation

    model = Isolation(random_state=seed_from(request.random)).fit(request.X, request.landslide)
    scores = score(model.scorer_, request.X[request.unlabelled])
    very_low = scores < np.append(class_breaks(scores, 5, "natural-breaks"), np.inf)[0]
    return request.unlabelled[very_low | (scores <= np.quantile(scores, 0.1))]  # a few outliers can be a class


def _very_low_by_mixture(request: Request) -> np.ndarray:
    """As Zhang et al. 2022 propose: the lowest of five equal intervals on their forest's map."""
    from landslip.models.one_class import Isolation

    model = Isolation(fit_on="safe-mixture", random_state=seed_from(request.random))
    scores = score(model.fit(request.X, request.landslide, request.ground).scorer_, request.X[request.unlabelled])
    return request.unlabelled[scores <= max(scores.min() + np.ptp(scores) / 5, np.quantile(scores, 0.1))]


CANDIDATES: dict[str, Callable[[Request], np.ndarray]] = {
    "random": lambda request: request.unlabelled,
    "buffer": _beyond_buffer,
    "low-slope": _low_slope,
    "low-density": lambda request: sparse_ground(request.landslide, request.ground),
    "som": _outside_top_cluster,
    "ocsvm": lambda request: _rejected_by_one_class_svm(request, request.unlabelled),
    "som-ocsvm": lambda request: _rejected_by_one_class_svm(request, _outside_top_cluster(request)),
    "isolation-forest": _very_low_by_isolation,
    "isolation-mixture": _very_low_by_mixture,
}
_REMEDY = {"buffer": " Lower [model] buffer.", "low-slope": " Raise [model] low_slope."}


def choose_negatives(name: str, request: Request) -> np.ndarray:
    candidates = CANDIDATES[name](request)
    if len(candidates) < min(5, len(request.unlabelled), request.count):
        raise InputError(
            f"negatives = '{name}' leaves only {len(candidates)} rows to draw from.{_REMEDY.get(name, '')}"
        )
    return np.sort(draw(candidates, request.count, request.random))
