"""Validation that chance cannot fool, measures that size cannot, and classes that keep their promise."""

import numpy as np
import pandas as pd
import pytest
import shapely
from builders import BARE, SHAPE, SIZE, hills, light, loaded, read, table_sample
from scipy import ndimage
from scipy.spatial.distance import cdist

import landslip
from landslip import InputError
from landslip.units.tabular import expected_landslides
from landslip.validation.classes import promise_breaks
from landslip.validation.density import DensityCurve
from landslip.validation.measures import Ranking
from landslip.validation.settings import Validation
from landslip.validation.splits import make_splits


def scattered(site, centres, copies, spread, seed):
    xy = np.repeat(shapely.get_coordinates(site.points(centres, np.ones(SHAPE), seed)), copies, axis=0)
    return shapely.points(xy + np.random.default_rng(seed).normal(0, spread * SIZE, xy.shape))


def test_clustered_landslides_that_owe_nothing_to_the_terrain_earn_no_claim(site):
    claims = 0
    for seed, kind in enumerate([(8, 15, 3), (10, 12, 1), (60, 2, 0.5)] * 3):
        data = landslip.load_dataset(site.dem, site.vector(f"{seed}.gpkg", scattered(site, *kind, seed)), pool=3000)
        claims += landslip.cross_validate(data, light("pu-bagging")).interval[0] > 0.5
    assert claims <= 1


def test_slides_digitised_twice_do_not_lift_random_validation(site):
    data = landslip.load_dataset(site.dem, site.vector("twice.gpkg", scattered(site, 100, 2, 0.5, 0)))
    assert landslip.cross_validate(data, light("auto"), "random").auc == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("seed", range(3))
def test_regions_keep_clusters_whole_and_a_buffer_around_them(seed):
    random, xy = np.random.default_rng(seed), np.indices((100, 100)).reshape(2, -1).T * 30.0
    centres = np.indices((3, 3)).reshape(2, -1).T * 1000 + 500 + random.normal(0, 80, (9, 2))
    cluster = np.where(cdist(xy, centres).min(axis=1) < 120, cdist(xy, centres).argmin(axis=1), -1)
    sample = table_sample(xy, (cluster >= 0) & (random.random(len(xy)) < 0.3), xy=xy)
    for split in make_splits(sample, Validation(buffer=100), "spatial", 0):
        assert all(len(set(split.test[cluster == number])) == 1 for number in range(9))
        assert 100 <= ndimage.distance_transform_edt(~split.test.reshape(100, 100), 30).ravel()[split.train].min() < 135


def test_compare_gives_every_method_the_same_factors_or_says_so(site):
    data, standard = (
        landslip.load_dataset(site.dem, site.inventory, pool=3000),
        {"name": "logistic", "factors": "standard"},
    )
    together = landslip.compare_models(data, [light("auto"), "logistic", standard], folds=2).results
    assert together["logistic"].auc == landslip.cross_validate(data, "logistic+multiscale", folds=2).auc
    assert together["logistic+standard"].auc == landslip.cross_validate(data, "logistic", folds=2).auc


def test_a_slope_units_score_is_the_mean_odds_of_its_cells(site):
    maps = {}
    for units in ("cells", "slope"):
        data = landslip.load_dataset(
            site.dem, site.inventory, units={"kind": units, **({"min_area": 20_000} if units == "slope" else {})}
        )
        model = landslip.fit(data, light("auto"))
        maps[units] = model.predict(data, reach=False)
    model.save(site.folder / "units.landslip")
    np.testing.assert_array_equal(
        landslip.load_model(site.folder / "units.landslip").predict(landslip.load_dataset(site.dem))["score"],
        maps["slope"]["score"],
    )
    odds = maps["cells"]["susceptibility"] / (1 - maps["cells"]["susceptibility"])
    for outline, score in zip(maps["slope"].geometry[:8], maps["slope"]["score"]):
        assert score / (1 - score) == pytest.approx(float(odds.rio.clip([outline]).mean()), rel=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_size_alone_earns_nothing_in_any_measure(seed):
    random = np.random.default_rng(seed)
    area = random.lognormal(0, 0.8, 20_000)
    failed = random.poisson(0.7 * area) > 0
    by_size = Ranking(area / (area + 1), area, np.flatnonzero(failed), ~failed, expected_landslides(failed, area), True)
    for name in ("auc", "roc_auc", "accuracy"):
        assert by_size.measures()[name] == pytest.approx(0.5, abs=0.03)


def test_a_table_with_a_flag_and_an_area_gets_measures_that_agree():
    random = np.random.default_rng(0)
    area, slope = random.lognormal(11, 1, 1500), random.uniform(5, 40, 1500)
    table = pd.DataFrame(
        {
            "m2": area,
            "slope": slope,
            "relief": np.sqrt(area),
            "slid": random.poisson(area / 4e6 * np.exp(slope / 9)) > 0,
        }
    )
    folds = landslip.cross_validate(
        landslip.load_dataset(table={"data": table, "area": "m2"}, label="slid"), light("auto")
    ).folds
    assert 0.58 < folds["auc"].mean() < folds["roc_auc"].mean()


@pytest.mark.parametrize("count", [30, 60, 400])
def test_a_promise_holds_for_new_landslides_however_few_were_held_out(count):
    draws, shares = np.random.default_rng(0).random((2000, count)), [0.02, 0.1, 0.5]
    # The scores are uniform, so a break is itself the chance of falling under it.
    chances = np.mean([promise_breaks(Ranking(row, row, np.arange(count), row < 0), shares) for row in draws], axis=0)
    assert (chances <= np.add(shares, 0.003)).all()
    assert (chances >= np.subtract(shares, 1 / count)).all()


@pytest.mark.parametrize(("model", "validation"), [("auto", "spatial"), ("auto", "none"), ("pu-bagging", "none")])
def test_later_landslides_fall_in_the_low_classes_as_promised_and_as_the_density_expects(site, model, validation):
    rate = np.exp(np.minimum(site.steepness / site.steepness.std(), 3.5))
    held, expected = [], []
    for seed in range(3):  # one inventory of 300 can stray from its own rate by a third in a class
        study = site.study(
            inventory=site.vector(f"{seed}.gpkg", site.points(300, rate, seed)),
            model=light(model),
            validation={"scheme": validation, "refits": 0},
        )
        landslip.run(study, site.out, report=False, reach=False)
        classes, density = read(site.out / "classes.tif").ravel(), read(site.out / "density.tif").ravel()
        assert density.sum() * SIZE**2 / 1e6 == pytest.approx(300, rel=0.02)
        held.append(np.bincount(classes, rate.ravel(), 6)[1:] / rate.sum())
        expected.append(np.bincount(classes, density, 6)[1:] / density.sum())
    shares = np.mean(held, axis=0)
    assert shares[0] < 0.03
    assert 0.04 < shares[:2].sum() < 0.12
    assert np.abs(np.log(np.mean(expected, axis=0) / shares)[2:]).max() < np.log(1.3)


def test_the_density_recovers_a_known_law_and_gives_chances(site):
    random = np.random.default_rng(0)
    scores = random.beta(2, 4, 500_000)
    truth = 4 * (scores / (1 - scores)) ** 1.3  # a km², on rows of 0.01 km²
    landslides = np.repeat(np.arange(len(scores)), random.poisson(truth / 100))
    curve = DensityCurve.fit(Ranking(scores, np.full(len(scores), 1e4), landslides, scores < 0))
    np.testing.assert_allclose(curve(np.array([0.2, 0.4, 0.7])), 4 * np.array([1 / 4, 2 / 3, 7 / 3]) ** 1.3, rtol=0.15)
    data = landslip.load_dataset(site.dem, site.inventory, units="slope")
    units = landslip.fit(data, "logistic").predict(data, years=20, period=5)
    assert units["expected_landslides"].sum() == pytest.approx(80, rel=1e-3)
    np.testing.assert_allclose(units["yearly_rate"], units["density"] / 20, rtol=1e-6)
    np.testing.assert_allclose(units["chance_in_period"], 1 - np.exp(-units["expected_landslides"] / 4), rtol=1e-5)


@pytest.mark.parametrize("kind", ["count", "wide count", "kernel", "log distance", "earlier years"])
def test_a_factor_made_from_the_inventory_is_refused_by_name(site, kind):
    points = site.vector("random.gpkg", site.points(100, np.ones(SHAPE)))
    distance = site.factor(distance_to=points)
    made = {
        "count": {"density_of": points, "radius": 100},
        "wide count": {"density_of": points, "radius": 500},
        "kernel": site.raster("kernel.tif", ndimage.gaussian_filter((distance == 0).astype("f4"), 6, mode="constant")),
        "log distance": site.raster("near.tif", np.log(np.maximum(distance, 90))),
        "earlier years": {"density_of": site.vector("other.gpkg", site.points(100, np.ones(SHAPE), 1)), "radius": 100},
    }[kind]
    study = site.study(inventory=points, factors={"past": made, "noise": site.raster("noise.tif", hills(seed=5))})
    problems = landslip.check(study).metrics["problems"]
    assert [problem[:27] for problem in problems] == ["'past' shows target leakage"] * (kind != "earlier years")
    if kind == "count":
        with pytest.raises(InputError, match="'past' shows target leakage"):
            landslip.grade(study | {"sites": {"path": site.inventory, "radius": 200}}, site.out)


def test_a_real_cause_of_dense_landslides_is_not_taken_for_leakage(site):
    cause = hills(seed=5)
    points = site.vector("many.gpkg", site.points(1000, np.exp(1.5 * (cause - 600) / 45)))
    assert (
        "cause"
        in loaded(site.study(inventory=points, factors={"cause": site.raster("cause.tif", cause)}))[0].columns[-1].name
    )
    assert landslip.run(site.study(inventory=points), site.out, **BARE).metrics["landslides"] == 1000
