"""The papers' two-class models with landslip's defaults, and their published search spaces."""

import threading
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from landslip._compute.parallel import resources
from landslip.core.errors import InputError
from landslip.models.xgboost_library import import_xgboost

TREE_COUNTS = [*range(10, 100, 10), *range(100, 501, 50)]
SEARCH_SPACES: dict[str, dict[str, list]] = {  # Table 6 of the PU-pullbaggingDT paper; the last two are ours
    "SVC": {"C": [0.1, 1, 10, 100, 1000], "gamma": [10, 1, 0.1, 0.001, 0.0001]},
    "LogisticRegression": {"l1_ratio": [1.0, 0.0], "C": [0.001, 0.01, 0.1, 1, 10, 100], "solver": ["liblinear"]},
    "RandomForestClassifier": {"n_estimators": TREE_COUNTS},
    "AdaBoostClassifier": {"n_estimators": TREE_COUNTS, "learning_rate": [0.125, 0.25, 0.5, 1, 2]},
    "XGBClassifier": {
        "n_estimators": [50, 100, 150, 200, 300],
        "max_depth": [3, 4, 5, 6, 7],
        "colsample_bytree": [0.4, 0.6, 0.8, 1],
        "min_child_weight": [1, 2, 3, 4],
        "learning_rate": [0.05, 0.1, 0.2, 0.3],
    },
    "DecisionTreeClassifier": {"max_depth": [3, 5, 8, 12, None], "min_samples_leaf": [0.002, 0.01, 0.03]},
    "MLPClassifier": {"hidden_layer_sizes": [(16,), (32, 16), (64, 32)], "alpha": [0.01, 0.1, 1, 10]},
}
SEARCH_TRIES, SEARCH_FOLDS, SEARCH_ROWS = 25, 3, 4000
MOST_LANDSLIDES = {"SVC": 10_000, "RandomForestClassifier": 20_000, "AdaBoostClassifier": 20_000}
MOST_LANDSLIDES_OTHERWISE = 100_000
UNSCALED = {"DecisionTreeClassifier", "RandomForestClassifier", "AdaBoostClassifier", "XGBClassifier"}


def logistic() -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(max_iter=1000)


def svm() -> Any:
    from sklearn.svm import SVC

    return SVC(cache_size=500)


def decision_tree() -> Any:
    from sklearn.tree import DecisionTreeClassifier

    # A fully grown tree scores only 0 or 1, which ranks nothing.
    return DecisionTreeClassifier(min_samples_leaf=0.02)


def random_forest() -> Any:
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(500)


def mlp() -> Any:
    from sklearn.neural_network import MLPClassifier

    return MLPClassifier((32, 16), alpha=0.5, learning_rate_init=0.003, max_iter=150, tol=1e-3)


def adaboost() -> Any:
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.tree import DecisionTreeClassifier

    return AdaBoostClassifier(DecisionTreeClassifier(max_depth=3), n_estimators=100, learning_rate=0.5)


def xgboost() -> Any:
    return import_xgboost().XGBClassifier(
        n_estimators=300, learning_rate=0.05, max_depth=5, subsample=0.8, colsample_bytree=0.6
    )


def needs_scaling(classifier: Any) -> bool:
    return type(classifier).__name__ not in UNSCALED


def most_landslides(classifier: Any) -> int:
    return MOST_LANDSLIDES.get(type(classifier).__name__, MOST_LANDSLIDES_OTHERWISE)


def _seeded(classifier: Any, seed: int) -> Any:
    unset = [name for name, value in classifier.get_params().items() if value is None]
    settings = {name: seed for name in unset if name.endswith("random_state")}
    if "n_jobs" in unset and not needs_scaling(classifier):
        settings["n_jobs"] = resources().threads
    return classifier.set_params(**settings)


def _show_unless_of_threads(show: Callable, message: Any, *where: Any, **named: Any) -> None:
    """scikit-learn warns if another thread has just emptied the filters, so no filter can hide that warning."""
    if "sklearn.utils.parallel" not in str(message):
        show(message, *where, **named)


class _EarlyStopAllowed:
    """Hides a network's warning that it stopped early, for as long as any thread is fitting.

    The filters belong to the whole process, so threads that each used `catch_warnings` would undo one another.
    scikit-learn's forests do use it, so this also puts back the filters that they leave changed.
    """

    def __init__(self) -> None:
        self._lock, self._fits, self._restore = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._fits == 0:
                self._restore.enter_context(warnings.catch_warnings())
                warnings.showwarning = partial(_show_unless_of_threads, warnings.showwarning)
            self._fits += 1
            warnings.filterwarnings("ignore", "Stochastic Optimizer", ConvergenceWarning)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._fits -= 1
            if self._fits == 0:
                self._restore.close()


_early_stop_allowed = _EarlyStopAllowed()


def fit_quietly(classifier: Any, rows: np.ndarray, labels: np.ndarray, seed: int) -> Any:
    """Stopping a network early is part of its regularisation, so scikit-learn's warning does not apply."""
    with _early_stop_allowed:
        return _seeded(classifier, seed).fit(rows, labels)


def _in_current_terms(settings: dict, classifier: Any) -> dict:
    """From 1.10, scikit-learn's logistic regression takes `alpha` for 1 / `C`, and chooses its own solver."""
    defaults = logistic().get_params()
    if type(classifier).__name__ != "LogisticRegression" or "alpha" not in defaults:
        return settings
    unset = {"C": defaults["C"]} if "C" in defaults else {}
    return unset | {"l1_ratio": settings["l1_ratio"], "alpha": 1 / settings["C"], "solver": "auto"}


def tuned(classifier: Any, rows: np.ndarray, labels: np.ndarray, origins: np.ndarray, seed: int) -> Any:
    """Search within the training rows alone. A repeated row keeps to one fold, by its origin."""
    from sklearn.base import clone
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import ParameterGrid, ParameterSampler, StratifiedGroupKFold

    from landslip._compute.parallel import on_threads
    from landslip.models.scoring.converting import scorer_of

    space = SEARCH_SPACES.get(type(classifier).__name__)
    if space is None:
        raise InputError(f"There is no search space for {type(classifier).__name__}. Wrap it in GridSearchCV instead.")
    chosen = np.random.default_rng(seed).permutation(len(rows))[:SEARCH_ROWS]
    rows, labels, origins = rows[chosen], labels[chosen], origins[chosen]
    splits = StratifiedGroupKFold(SEARCH_FOLDS).split(rows, labels, origins)
    folds = [fold for fold in splits if all(len(set(labels[side])) == 2 for side in fold)]

    def summed_auc(settings: dict) -> float:
        total = 0.0
        for train, test in folds:
            fitted = fit_quietly(clone(classifier).set_params(**settings), rows[train], labels[train], seed)
            total += roc_auc_score(labels[test], scorer_of(fitted, rows[train])(rows[test]))
        return total

    drawn = ParameterSampler(space, min(SEARCH_TRIES, len(ParameterGrid(space))), random_state=seed)
    tries = [_in_current_terms(settings, classifier) for settings in drawn]
    return clone(classifier).set_params(**tries[int(np.argmax(list(on_threads(summed_auc, tries))))])
