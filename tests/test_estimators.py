import math

import numpy as np
import pytest
from builders import LIGHT
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

import landslip
from landslip.models import pull_training
from landslip.models.contrastive import Candidate, best_epoch
from landslip.models.growing import Grower
from landslip.models.penalised_logistic import empty_basis, penalised_logistic

ESTIMATORS = [
    landslip.Auto(**LIGHT["auto"]),
    landslip.PUBagging(25),
    landslip.PUContrastive(folds=2, epochs=6, learning_rate=0.02, batch_size=32),
    landslip.PUPullBagging(25, folds=2, epochs=6, learning_rate=0.02, batch_size=32),
    landslip.AdaPURF(15, rounds=1, forests=1),
    landslip.SpyDNN(),
    landslip.Isolation(10),
    landslip.OneClass(),
    landslip.Bivariate(),
    landslip.TwoClass(),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_scikit_learn_conformance(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"] == []
    assert sum(result["status"] == "passed" for result in results) > 40


def equation_2(positives, unlabelled):
    total = 0.0
    for i, anchor in enumerate(positives):
        others = [other for p, other in enumerate(positives) if p != i]
        pull = math.exp(sum(float(anchor @ other) for other in others) / (len(positives) - 1))
        total += -math.log(pull / (pull + sum(math.exp(float(anchor @ row)) for row in unlabelled)))
    return total


@pytest.mark.parametrize("seed", range(3))
def test_the_pull_loss_is_equation_2(seed):
    z = np.random.default_rng(seed).normal(size=(50, 8))
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    positives, padding, unlabelled = z[:9], z[9:12], z[12:]
    anchors, present = np.vstack([positives, padding]), np.repeat([1.0, 0.0], [9, 3])
    assert pull_training.pull_loss(anchors, present, unlabelled, 1) == pytest.approx(
        equation_2(positives, unlabelled) / 9, rel=1e-5
    )
    tripled = equation_2(positives, np.tile(unlabelled, (3, 1))) / 9
    assert pull_training.pull_loss(anchors, present, unlabelled, 3) == pytest.approx(tripled, rel=1e-5)


def test_the_encoder_has_the_papers_widths():
    (layers,) = pull_training.train(np.ones((5, 3), "f4"), np.ones((9, 3), "f4"), 1, 8, 1e-4, 0)
    assert [weights.shape for weights, _ in layers] == [(3, 6), (6, 12), (12, 6), (6, 6)]


def test_the_farthest_epoch_that_meets_the_threshold_is_kept():
    epochs = [Candidate(1.0, 0.9, "a"), Candidate(0.95, 0.5, "b"), Candidate(0.9, 0.1, "c")]
    assert [best_epoch(epochs, threshold).network for threshold in (1.0, 0.95, 0.9)] == ["a", "b", "c"]
    assert best_epoch(epochs[1:], 1.0).network == "b"


def test_out_of_bag_scores_equal_a_tree_by_tree_count(monkeypatch):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(120, 3)).astype("f4"), np.arange(120) < 40
    seen, grow = [], Grower.__call__
    monkeypatch.setattr(Grower, "__call__", lambda *given: seen.append((*given[2:4], grow(*given))) or seen[-1][2])
    with landslip.computing(threads=1):
        model = landslip.PUBagging(40, random_state=0).fit(X, y)
    votes = [[] for _ in X]
    for landslides, drawn, (tree, _, _) in seen:
        assert landslides.tolist() == list(range(40))
        assert len(set(drawn) - set(landslides)) == len(drawn) == 40
        for number, row in enumerate(model.scorer_.steps[0](X)):
            node = 0
            while tree.left[node] >= 0:
                node = tree.left[node] + (row[tree.feature[node]] > tree.threshold[node])
            if number not in drawn:
                votes[number].append(tree.value[node])
    np.testing.assert_allclose(model.training_scores_, [np.mean(each) for each in votes])


def test_penalised_logistic_matches_scikit_learn():
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 12))
    y, weights = (X[:, 0] + random.normal(size=2000) > 0).astype(int), random.uniform(0.2, 1, 2000)
    basis = empty_basis(*X.shape)
    basis[:, :12] = X
    ours = penalised_logistic(basis, y, weights, 5 * np.eye(12), 300, random)
    theirs = LogisticRegression(fit_intercept=False, tol=1e-10).fit(X, y, 0.2 * weights)
    np.testing.assert_allclose(ours, theirs.coef_[0], atol=3e-3)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB scores")  # the quick forests are small
def test_a_score_depends_on_neither_its_batch_nor_the_threads(estimator):
    from sklearn.base import clone

    X = np.random.default_rng(0).normal(size=(3000, 2))
    y = (X[:, 0] > 1) & (np.arange(3000) % 4 == 0)
    estimator = clone(estimator).set_params(**({"random_state": 1} if "random_state" in estimator.get_params() else {}))
    found = []
    for threads in (1, 3):
        with landslip.computing(threads=threads):
            found.append(estimator.fit(X, y).predict_proba(X))
    np.testing.assert_array_equal(*found)
    np.testing.assert_array_equal(estimator.predict_proba(X[1234:1271]), found[0][1234:1271])


def test_a_model_that_cannot_take_every_landslide_says_so(monkeypatch):
    monkeypatch.setattr("landslip.models.one_class.MOST_SVM_LANDSLIDES", 50)
    X = np.random.default_rng(0).normal(size=(300, 2))
    assert "used 50 drawn at random" in landslip.OneClass().fit(X, np.arange(300) < 200).notes_[0]
