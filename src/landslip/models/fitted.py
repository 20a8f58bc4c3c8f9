"""What one fit leaves behind, and the scores that a map shows from one or several fits."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from landslip.core.storable import storable
from landslip.models.scoring.joint import jointly
from landslip.models.scoring.scorers import Step, score


def _no_rows() -> np.ndarray:
    return np.zeros(0, int)


@storable("Fitted")
@dataclass(frozen=True)
class Fitted:
    scorer: Step  # takes raw factors
    used: tuple[int, ...]
    units: np.ndarray = field(default_factory=_no_rows)  # the training units that have an out-of-bag score, rising
    out_of_bag: np.ndarray = field(default_factory=_no_rows)
    negatives: np.ndarray = field(default_factory=_no_rows)  # the units chosen as negatives, if any were
    weights: tuple[dict, ...] = ()
    dropped: dict[str, str] | None = None
    notes: tuple[str, ...] = ()


class MapScores:
    """Gives a row of scores for each fit. A unit is not judged by the trees that drew it as a negative."""

    def __init__(self, fits: Sequence[Fitted]) -> None:
        self._scorer = jointly([fit.scorer for fit in fits])
        self._out_of_bag = [(fit.units, fit.out_of_bag) for fit in fits]

    def __len__(self) -> int:
        return len(self._out_of_bag)

    def __call__(self, X: np.ndarray, units: np.ndarray) -> np.ndarray:
        table = np.ascontiguousarray(score(self._scorer, X).T, np.float32)
        for scores, (trained, out_of_bag) in zip(table, self._out_of_bag if len(units) else ()):
            near = slice(*np.searchsorted(trained, [units[0], units[-1] + 1]))
            place = np.searchsorted(units, trained[near])
            in_training = units[place] == trained[near]
            scores[place[in_training]] = out_of_bag[near][in_training]
        return table
