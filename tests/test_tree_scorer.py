import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier, IsolationForest, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, OneClassSVM
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier

from landslip.models.growing import Grower, padded
from landslip.models.scoring import converting
from landslip.models.scoring.search import rank_among, search_tree
from landslip.models.scoring.skops_classifier import SkopsClassifier
from landslip.models.scoring.trees import SORTING_SPLITS, Tree, Trees


def data(seed=0, rows=1500, rounded=True):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows + 5003, 6)).astype("f4")
    X = X.round(1) if rounded else X  # ties, duplicate rows and values that sit on thresholds
    y = (X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=len(X)) > 0).astype(int)
    return X[:rows], y[:rows], X


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(),
        DecisionTreeClassifier(min_samples_split=10**6),
        RandomForestClassifier(30),
        RandomForestClassifier(30, min_samples_leaf=4, class_weight="balanced"),
        ExtraTreesClassifier(30, max_depth=9),
        AdaBoostClassifier(DecisionTreeClassifier(max_depth=3), n_estimators=30),
    ],
    ids=str,
)
def test_tree_models_score_as_scikit_learn_does(model, seed):
    X, y, rows = data(seed)
    X[:, 3:] = X[:, 3:].round() if seed else X[:, 3:]
    model.set_params(random_state=seed).fit(X, y)
    for table in (rows, np.sort(rows, axis=0), rows[:1]):  # sorted rows leave whole branches unreached
        np.testing.assert_allclose(converting.scorer_of(model)(table), model.predict_proba(table)[:, 1], atol=1e-12)


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize(
    "model",
    [
        XGBClassifier(n_estimators=40),
        LogisticRegression(),
        *(MLPClassifier((8, 4), activation=name, max_iter=20) for name in ("relu", "tanh", "logistic", "identity")),
    ],
    ids=lambda model: type(model).__name__,
)
def test_other_models_score_as_their_libraries_do(model):
    X, y, rows = data()
    scorer = converting.scorer_of(model.fit(X, y))
    assert not isinstance(scorer, SkopsClassifier)
    np.testing.assert_allclose(scorer(rows), model.predict_proba(rows)[:, 1], atol=2e-6)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear", "sigmoid"])
@pytest.mark.parametrize("kind", [SVC, OneClassSVM])
def test_svm_decisions_match_libsvm(kind, kernel):
    X, y, rows = data(rows=400)
    model = kind(kernel=kernel, coef0=0.5).fit(X, y)
    expected = model.decision_function(rows)
    np.testing.assert_allclose(
        converting.decision(model, X)(rows).ravel(), expected, atol=1e-4 * np.abs(expected).max()
    )


@pytest.mark.parametrize("max_features", [1.0, 0.5])
def test_isolation_forest_matches_scikit_learn(max_features):
    X, _, rows = data()
    model = IsolationForest(max_features=max_features, random_state=0).fit(X)
    np.testing.assert_allclose(converting.isolation(model, "anomaly")(rows), -model.score_samples(rows), atol=1e-12)


def test_a_tree_with_more_leaves_than_one_code_holds():
    random = np.random.default_rng(0)
    X = random.normal(size=(140_000, 3)).astype("f4")
    model = DecisionTreeRegressor(splitter="random", random_state=0).fit(X, random.normal(size=len(X)))
    tree = model.tree_
    trees = Trees.of([Tree(tree.feature, tree.threshold, tree.children_left, tree.children_right, tree.value.ravel())])
    assert len(trees.roots) > 2
    np.testing.assert_allclose(trees(X[:9000]), model.predict(X[:9000]), atol=1e-12)


def test_more_votes_than_sixteen_bits_hold():
    stump = Tree(np.zeros(3, int), np.zeros(3), np.array([1, -1, -1]), np.array([2, -1, -1]), np.array([0, 1, 15.0]))
    assert Trees.of([stump] * 70_000)(np.array([[-1], [1]], "f4")).tolist() == [70_000, 15 * 70_000]


@pytest.mark.parametrize("left", [[0, -1, -1], [5, -1, -1], [2, -1, -1]])
def test_malformed_trees_are_refused(left):
    with pytest.raises(ValueError, match="malformed"):
        Trees.of([Tree(np.zeros(3, int), np.zeros(3), np.array(left), np.array([2, -1, -1]), np.zeros(3))])


@pytest.mark.parametrize("highest", [1, 3, 15, 16])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_leaves_that_are_whole_numbers_sum_exactly(highest, dtype):
    random = np.random.default_rng(highest)
    X, rows = (random.integers(256, size=(count, 5)).astype(dtype) for count in (400, 7000))
    models = [DecisionTreeRegressor(random_state=0).fit(X, random.integers(highest + 1, size=400)) for _ in range(9)]
    models.append(DecisionTreeRegressor(max_depth=4).fit(X, random.normal(size=400)))  # whose leaves are not whole
    trees = Trees.of(
        Tree(tree.feature, tree.threshold, tree.children_left, tree.children_right, tree.value.ravel())
        for tree in (model.tree_ for model in models)
    )
    np.testing.assert_allclose(trees(rows), sum(model.predict(rows) for model in models), atol=1e-12)


def ranked(seed, rows, factors):
    """Ranks with ties, classes and a constant, and labels that depend on some of them."""
    random = np.random.default_rng(seed)
    X = random.integers(256, size=(rows, factors)) // random.choice([1, 1, 16, 200], factors)
    X[:, 1] = 7
    return X.astype("u1"), X[:, 0] / X[:, 0].max() + X[:, -1] / X[:, -1].max() + random.normal(0, 0.4, rows) > 1


def grown(X, y, seed=0, **settings):
    return Grower(X.shape[1], **settings)(padded(X), np.flatnonzero(y), np.flatnonzero(~y), seed)


@pytest.mark.parametrize(("seed", "factors"), list(enumerate([3, 3, 6, 17, 40, 70])))
def test_every_gini_split_is_as_good_as_scikit_learns(seed, factors):
    X, y = ranked(seed, 500, factors)
    tree, members, fitted = grown(X, y, seed)

    def impurity(labels, goes_left):
        return sum(len(side) * side.mean() * (1 - side.mean()) for side in (labels[goes_left], labels[~goes_left]))

    pending = [(0, np.arange(len(X)))]
    while pending:
        node, rows = pending.pop()
        if tree.left[node] < 0:
            assert tree.value[node] == y[rows].mean()
            assert tree.value[node] in (0, 1) or (X[rows] == X[rows[0]]).all()
            continue
        stump, ranks = DecisionTreeClassifier(max_depth=1).fit(X[rows], y[rows]), X[rows, tree.feature[node]]
        goes_left = ranks <= tree.threshold[node]
        assert impurity(y[rows], goes_left) == pytest.approx(impurity(y[rows], stump.apply(X[rows]) == 1))
        assert abs(tree.threshold[node] + 0.5 - (int(ranks[goes_left].max()) + int(ranks[~goes_left].min())) / 2) <= 0.5
        pending += [(tree.left[node], rows[goes_left]), (tree.right[node], rows[~goes_left])]
    np.testing.assert_array_equal(Trees.of([tree])(X[members]), fitted)


def test_a_forests_split_is_the_best_of_a_few_random_factors():
    X = np.random.default_rng(0).integers(256, size=(200, 8)).astype("u1")
    roots = [grown(X, X[:, 5] > 99, seed, tries=2)[0].feature[0] for seed in range(400)]
    assert np.mean(np.equal(roots, 5)) == pytest.approx(2 / 8, abs=0.07)


def test_equal_factors_are_chosen_equally_often():
    X = np.tile(np.arange(100, dtype="u1")[:, None], 4)
    for settings in ({}, {"randomised": True}):
        roots = [grown(X, X[:, 0] > 49, seed, **settings)[0].feature[0] for seed in range(400)]
        assert np.bincount(roots) == pytest.approx(100, abs=30)


@pytest.mark.parametrize("factors", [3, 70])
def test_randomised_trees_keep_their_leaves_large_and_their_values_true(factors):
    X, y = ranked(0, 300, factors)
    tree, members, fitted = grown(X, y, randomised=True, min_leaf=5)
    leaf = Trees.of([tree._replace(value=np.arange(len(tree.left)))])(X).astype(int)
    assert np.bincount(leaf)[tree.left < 0].min() >= 5
    assert (tree.left < 0).sum() > 10
    shares = np.bincount(leaf, y) / np.maximum(np.bincount(leaf), 1)
    np.testing.assert_allclose(fitted / 15, shares[leaf[members]], atol=1 / 30 + 1e-9)
    np.testing.assert_array_equal(fitted, tree.value[leaf[members]])


@pytest.mark.parametrize("count", [0, 1, 15, 16, 17, 255, 256, 257, 4096, 70_000])
def test_ranks_are_those_of_a_binary_search(count):
    random = np.random.default_rng(count)
    keys = np.sort(random.normal(size=count)).astype("f4")
    values = np.concatenate([keys, random.normal(size=500), [-np.inf, np.inf]]).astype("f4")
    rank_among(*search_tree(keys), values, ranks := np.ones(len(values), np.uint32))
    np.testing.assert_array_equal(ranks, np.searchsorted(keys, values))


def test_large_trees_score_many_rows_in_their_own_order():
    random = np.random.default_rng(0)
    X, rows = random.normal(size=(3000, 4)).astype("f4"), random.normal(size=(9000, 4)).astype("f4")
    model = RandomForestClassifier(5, random_state=0).fit(X, X[:, 2] + random.normal(size=len(X)) > 0)
    assert min(tree.get_n_leaves() for tree in model.estimators_) > SORTING_SPLITS
    np.testing.assert_allclose(converting.scorer_of(model)(rows), model.predict_proba(rows)[:, 1], atol=1e-12)
