"""Every name that a user can choose. It imports nothing heavy, so `--help` stays quick."""

from dataclasses import dataclass
from typing import Literal

Family = Literal["unlabelled", "two-class", "bivariate", "physical", "floor"]


@dataclass(frozen=True)
class ModelEntry:
    family: Family
    builder: str  # "module:callable" under landslip.models
    summary: str  # completes "The model was ..." in the report
    multiscale: bool = False  # whether terrain.factors = "auto" adds the multi-scale factors
    light_options: tuple[tuple[str, int], ...] = ()  # see Method.lighter
    averages_cells: bool = False  # whether a polygon's score is the mean of its cells' odds
    takes_footprints: bool = False  # whether it draws among a landslide's cells itself
    enough_ground: int | None = None  # unlabelled cells, past which it learns no more from a few landslides


WEIGHTINGS = ("frequency-ratio", "information-value", "certainty-factor", "weights-of-evidence")

MODELS = {
    "auto": ModelEntry(
        "unlabelled",
        "auto:Auto",
        "the mean of three positive-unlabelled learners on ranked factors: bagged extremely randomised trees "
        "(Mordelet and Vert 2014; Geurts et al. 2006), an additive logistic model "
        "and a Gaussian-kernel logistic model",
        multiscale=True,
        light_options=(("n_estimators", 60), ("centres", 120)),
        enough_ground=24_000,
        averages_cells=True,
        takes_footprints=True,
    ),
    "pu-bagging": ModelEntry(
        "unlabelled",
        "bagging:PUBagging",
        "positive-unlabelled bagging of decision trees (Mordelet and Vert 2014)",
        light_options=(("n_estimators", 150),),
        takes_footprints=True,
    ),
    "pu-contrastive": ModelEntry(
        "unlabelled",
        "contrastive:PUContrastive",
        "a contrastive network trained with the PUpull loss",
        light_options=(("folds", 3),),
    ),
    "pu-pull-bagging": ModelEntry(
        "unlabelled",
        "contrastive:PUPullBagging",
        "PU-pullbaggingDT, the mean of positive-unlabelled bagging (Mordelet and Vert 2014) and a "
        "contrastive network trained with the PUpull loss",
        light_options=(("n_estimators", 150), ("folds", 3)),
        takes_footprints=True,
    ),
    "adapu-rf": ModelEntry(
        "unlabelled",
        "two_step:AdaPURF",
        "random forests (Breiman 2001) on adaptively drawn negatives",
        light_options=(("n_estimators", 30),),
    ),
    "spy-dnn": ModelEntry("unlabelled", "two_step:SpyDNN", "a neural network on negatives found with spy landslides"),
    "isolation-forest": ModelEntry("unlabelled", "one_class:Isolation", "an isolation forest (Zhang et al. 2022)"),
    "one-class-svm": ModelEntry(
        "unlabelled", "one_class:OneClass", "a one-class support vector machine fitted on the landslides"
    ),
    **{name: ModelEntry("bivariate", "bivariate:Bivariate", f"the sum of {name} class weights") for name in WEIGHTINGS},
    "logistic": ModelEntry("two-class", "classifiers:logistic", "logistic regression"),
    "svm": ModelEntry("two-class", "classifiers:svm", "a support vector machine"),
    "decision-tree": ModelEntry("two-class", "classifiers:decision_tree", "a decision tree"),
    "random-forest": ModelEntry(
        "two-class",
        "classifiers:random_forest",
        "a random forest (Breiman 2001)",
        light_options=(("n_estimators", 100),),
    ),
    "mlp": ModelEntry("two-class", "classifiers:mlp", "a multilayer perceptron"),
    "adaboost": ModelEntry("two-class", "classifiers:adaboost", "AdaBoost over decision trees"),
    "xgboost": ModelEntry("two-class", "classifiers:xgboost", "gradient-boosted trees (XGBoost)"),
    "shalstab": ModelEntry(
        "physical",
        "",
        "an infinite slope with steady-state wetness (SHALSTAB; Montgomery and Dietrich 1994)",
        averages_cells=True,
    ),
    "slope": ModelEntry("floor", "", "slope angle alone"),
}

NEGATIVES = (
    "random",
    "buffer",
    "low-slope",
    "low-density",
    "som",
    "ocsvm",
    "som-ocsvm",
    "isolation-forest",
    "isolation-mixture",
)
ENCODINGS = ("none", *WEIGHTINGS)
FACTOR_SETS = ("standard", "multiscale")
UNITS = ("cells", "slope")
VALIDATIONS = ("spatial", "random", "holdout", "date", "none")
CLASS_SCHEMES = ("natural-breaks", "equal-interval", "quantiles")
MAP_CLASS_SCHEMES = ("landslide-shares", *CLASS_SCHEMES)
