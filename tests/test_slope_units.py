import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from builders import BARE, SIZE, Site, box, centres, factors_of, hills, light, read, transform
from rasterio import features
from scipy import ndimage, stats

import landslip
from landslip import InputError
from landslip.core import names
from landslip.core.grid import Grid
from landslip.terrain.flow import routing
from landslip.terrain.slope_units.labels import connected_parts
from landslip.terrain.slope_units.outlines import polygons_of

SMALL = {"kind": "slope", "min_area": 4000, "max_variance": 0.05}


def awkward(kind, seed):
    z = hills((120, 140), seed)
    if kind == "sea":
        z = np.maximum(z - 600, 0)
    elif kind == "lake and steps":
        z = z.round(-1)
        z[40:70, 50:90] = z[40:70, 50:90].min()
    elif kind == "voids":
        z[30:45, 60:80] = z[:20, :35] = z[90, 100] = np.nan
    elif kind == "flat":
        z[:] = 5
    elif kind == "rough":
        z += np.random.default_rng(seed).normal(0, 15, z.shape).round()
    return z


@pytest.mark.parametrize("settings", [{}, {"min_area": 20_000, "max_variance": 0.1}, {"threshold": 100_000}], ids=str)
@pytest.mark.parametrize(
    ("seed", "kind"), list(enumerate(["hills", "hills", "sea", "lake and steps", "voids", "flat", "degrees"]))
)
def test_the_units_tile_the_area(site, seed, kind, settings):
    z, grid = awkward(kind, seed), transform(10, 60, 0.0003) if kind == "degrees" else transform()
    dem = site.raster("terrain.tif", z, "EPSG:4326" if kind == "degrees" else "EPSG:32633", grid)
    metrics = landslip.make_slope_units(dem, site.folder / "units.gpkg", **settings).metrics
    units = gpd.read_file(site.folder / "units.gpkg")
    assert set(units.geom_type) == {"Polygon"}
    assert units.is_valid.all()
    cover = features.rasterize(units.geometry, z.shape, transform=grid, merge_alg=features.MergeAlg.add)
    np.testing.assert_array_equal(cover, np.isfinite(z))
    np.testing.assert_allclose(units["area_m2"], units.to_crs("ESRI:54034").area, rtol=3e-3)
    assert units["area_m2"].min() >= metrics["settings"].get("min_area", 20_000) / 2
    labels = features.rasterize(zip(units.geometry, units["unit"]), z.shape, transform=grid)
    wide = [
        ndimage.binary_opening(labels == unit, np.ones((2, 2))).sum() / (labels == unit).sum() for unit in units["unit"]
    ]
    assert min(wide) > 0.75
    assert np.average(wide, weights=units["area_m2"]) > 0.99


def use_tiles(monkeypatch, side):
    """With the least margins too, so that streams and strips keep running out of them."""
    small = {"flow.tiles.ONE_TILE_CELLS": 0, "flow.tiles.SIDE": side, "slope_units.labels.FIRST_MARGIN": 1}
    for name, value in (small | {"slope_units.half_basins.OVERLAP": 1, "slope_units.outlines.BATCH": 7}).items():
        monkeypatch.setattr(f"landslip.terrain.{name}", value)


@pytest.mark.parametrize(
    ("kind", "side", "settings"),
    [
        ("rough", 23, {}),
        ("hills", 17, {"min_area": 4000, "max_variance": 0.05}),
        ("sea", 30, {}),
        ("lake and steps", 29, {}),
        ("voids", 20, {"threshold": 100_000}),
        ("flat", 40, {}),
    ],
    ids=str,
)
def test_tiles_change_no_unit(site, monkeypatch, kind, side, settings):
    dem = site.raster("terrain.tif", awkward(kind, side))
    if kind in ("rough", "voids"):
        ring = box(5, 5, 110, 125).difference(box(50, 60, 25, 25).buffer(90))
        settings = settings | {"boundary": site.vector("ring.gpkg", [ring])}
    whole = landslip.terrain.delineate_slope_units(dem, **settings)
    use_tiles(monkeypatch, side)
    tiled = landslip.terrain.delineate_slope_units(dem, **settings)
    assert len(whole) > 10 or kind == "flat"
    assert tiled.geometry.to_wkb().tolist() == whole.geometry.to_wkb().tolist()
    assert tiled.attrs["settings"] == whole.attrs["settings"]
    np.testing.assert_allclose(tiled["aspect_variance"], whole["aspect_variance"], atol=1e-12)


def test_a_tiled_run_on_slope_units_routes_the_dem_once_each_way_up(site, monkeypatch):
    use_tiles(monkeypatch, 48)
    monkeypatch.setenv("LANDSLIP_CACHE", str(site.folder / "cache"))
    routed, fill_pits = [], routing.fill_pits
    monkeypatch.setattr(routing, "fill_pits", lambda z, *rest: routed.append(type(z)) or fill_pits(z, *rest))
    landslip.run(site.study(units=SMALL, model=light("auto"), validation={"scheme": "none"}), site.out, report=False)
    assert sorted(kind.__name__ for kind in routed) == ["DiskArray", "UpsideDown"]
    units = gpd.read_file(site.out / "units.gpkg", layer="units")
    scores = features.rasterize(zip(units.geometry, units["score"]), site.z.shape, transform=transform(), dtype="f4")
    np.testing.assert_array_equal(read(site.out / "susceptibility.tif"), scores)


def test_a_valley_is_cut_along_its_stream_and_a_ridge_along_its_crest(site):
    x, y = (axis - axis.min() for axis in centres())
    z = 0.4 * np.abs((x + 410) % 1100 - 550) + 0.05 * y  # two valleys, running south
    landslip.make_slope_units(
        site.raster("valleys.tif", z.astype("f4")), site.folder / "units.gpkg", min_area=100_000, max_variance=0.1
    )
    units = gpd.read_file(site.folder / "units.gpkg")
    labels = features.rasterize(zip(units.geometry, units["unit"]), z.shape, transform=transform())
    east = np.gradient(z, axis=1)
    assert all(abs(np.sign(east[(labels == unit) & (np.abs(east) > 0.1)]).mean()) > 0.97 for unit in units["unit"])


def test_the_reported_choice_and_variance_can_be_reproduced(site):
    dem = site.raster("terrain.tif", hills((200, 200)))
    chosen = landslip.make_slope_units(dem, site.folder / "a.gpkg").metrics
    assert landslip.make_slope_units(dem, site.folder / "b.gpkg", **chosen["settings"]).metrics == chosen
    units, aspect = gpd.read_file(site.folder / "a.gpkg"), np.radians(factors_of({"dem": dem})["aspect"])
    labels = features.rasterize(zip(units.geometry, units["unit"]), aspect.shape, transform=transform())
    variance = np.average([stats.circvar(aspect[labels == unit]) for unit in units["unit"]], weights=units.area)
    assert chosen["quality"]["variance"] == pytest.approx(variance, rel=1e-4)


def test_an_area_typed_in_the_wrong_unit_is_refused(site):
    with pytest.raises(InputError, match="square metres"):
        landslip.make_slope_units(site.dem, site.folder / "units.gpkg", min_area=0.1)


def test_a_run_on_slope_units_writes_true_summaries_rasters_and_a_style(site):
    rock = (site.z // 30).astype("i2")
    study = site.study(units=SMALL, factors={"rock": {"path": site.raster("rock.tif", rock), "categorical": True}})
    metrics = landslip.run(study, site.out).metrics
    units, cells = gpd.read_file(site.out / "units.gpkg", layer="units"), factors_of(study)
    labels = features.rasterize(zip(units.geometry, units.index), rock.shape, transform=transform())
    np.testing.assert_array_equal(read(site.out / "susceptibility.tif"), units["score"].to_numpy("f4")[labels])
    for number, unit in units.iloc[::17].iterrows():
        inside = labels == number
        assert unit["slope"] == pytest.approx(cells["slope"][inside].mean(), rel=1e-5)
        assert unit["slope_spread"] == pytest.approx(cells["slope"][inside].std(), rel=1e-3)
        assert unit["aspect"] == pytest.approx(stats.circmean(cells["aspect"][inside], 360), abs=0.01)
        assert unit["rock"] == stats.mode(rock[inside]).mode
    assert units["landslides"].sum() == 80
    np.testing.assert_allclose(
        [row["area_share"] for row in metrics["classes"]], units.groupby("class")["area_m2"].sum() / rock.size / SIZE**2
    )
    with closing(sqlite3.connect(site.out / "units.gpkg")) as database:
        ((qml,),) = database.execute("select styleQML from layer_styles where useAsDefault and f_table_name = 'units'")
    assert [each.get("label") for each in ElementTree.fromstring(qml).iter("category")] == [
        row["name"] for row in metrics["classes"]
    ]
    landslip.predict(site.out, study | {"units": {}}, site.folder / "again")
    np.testing.assert_array_equal(read(site.folder / "again/classes.tif"), read(site.out / "classes.tif"))


@pytest.mark.parametrize("scheme", ["spatial", "random", "holdout", "date"])
def test_every_model_sampler_and_scheme_works_on_slope_units(site, scheme):
    path = site.vector("dated.gpkg", site.points(), year=2000 + np.arange(80) % 3)
    study = site.study(
        units=SMALL, inventory={"path": path, "date": "year"}, validation={"scheme": scheme, "folds": 2, "repeats": 2}
    )
    methods = [light("logistic", negatives=name, buffer=60, low_slope=12) for name in names.NEGATIVES]
    methods += [light(name) for name in (names.MODELS if scheme == "spatial" else ["pu-bagging", "certainty-factor"])]
    metrics = landslip.compare(study, site.out, methods, report=False).metrics
    assert metrics["failures"] == {}
    assert np.median([each["auc"]["mean"] for each in metrics["methods"]]) > 0.6


def squares(site, **columns):
    return site.vector(
        "own.gpkg", [box(row, col, 5, 5) for row in range(0, 90, 5) for col in range(0, 110, 5)], **columns
    )


def test_own_polygons_with_rasters_including_tiny_and_outlying_ones(site):
    shapes = [*gpd.read_file(squares(site)).geometry[1:], box(1.1, 1.1, 0.2, 0.2), box(0, 200, 5, 5)]
    result = landslip.run(
        site.study(units={"path": site.vector("more.gpkg", shapes, score=["mine"] * len(shapes))}), site.out, **BARE
    )
    units = gpd.read_file(site.out / "units.gpkg", layer="units")
    assert units["elevation"].iloc[0] == pytest.approx(site.z[:5, 5:10].mean())
    assert units["elevation"].iloc[-2] == pytest.approx(site.z[1, 1])
    assert units["landslip_score"].isna().tolist() == [False] * (len(shapes) - 1) + [True]
    assert set(units["score"]) == {"mine"}
    assert "units: 1 lie outside the area, and get no score." in result.notes


def test_own_polygons_with_columns_take_a_label_or_an_inventory(site):
    slope = site.steepness.reshape(18, 5, 22, 5).mean(axis=(1, 3)).ravel()
    counts = [shapely.within(site.points(), shape).sum() for shape in gpd.read_file(squares(site)).geometry]
    path = squares(site, steep=slope, slides=counts)
    labelled = landslip.run({"units": {"path": path, "label": "slides"}}, site.out, model="logistic").metrics
    pointed = {"units": {"path": path, "columns": ["steep"]}, "inventory": site.inventory}
    assert landslip.run(pointed, site.out, model="logistic", report=False).metrics["auc"] == pytest.approx(
        labelled["auc"]
    )
    assert labelled["auc"] > 0.7
    with pytest.raises(InputError, match="'slides' shows target leakage"):
        landslip.run({"units": path, "inventory": site.inventory}, site.out)
    with pytest.raises(InputError, match="overlap"):
        landslip.run(site.study(units=site.vector("twice.gpkg", [box(0, 0, 9, 9), box(1, 1, 9, 9)])), site.out)


@pytest.mark.parametrize("form", ["csv", "xlsx", "placed"])
def test_a_table_alone_is_validated_and_scored_and_its_text_stays_text(tmp_path, form):
    random, site = np.random.default_rng(0), Site(tmp_path)
    slope, rock = random.uniform(0, 45, 400), random.choice(["shale", "=1+1", "granite"], 400)
    label = np.where(random.random(400) < slope / 90 * (1 + (rock == "shale")), "yes", "no").astype(object)
    label[:5] = None
    table = pd.DataFrame(
        {"ID": np.arange(400), "Slope": slope, "@rock": rock, "height": -slope * random.random(400), "slid": label}
    )
    if form == "placed":
        table[["X", "Y"]] = random.uniform(0, 9000, (400, 2))
    path = tmp_path / ("table.xlsx" if form == "xlsx" else "table.csv")
    if form == "xlsx":
        with pd.ExcelWriter(path) as book:
            table.to_excel(book, index=False)
            for cell in book.sheets["Sheet1"]["C"]:
                cell.data_type = "s"
    else:
        table.to_csv(path, index=False)
    study = {"table": {"path": path, "label": "slid"}}
    metrics = landslip.run(study, site.out, model="logistic").metrics
    assert metrics["validation_scheme"] == ("spatial" if form == "placed" else "random")
    assert metrics["factors"] == ["Slope", "@rock", "height"]
    assert metrics["validation"]["random"]["roc_auc"]["mean"] > 0.7
    scored = pd.read_csv(site.out / "scores.csv")
    assert scored["ID"].tolist() == list(range(400))
    assert scored["score"].between(0, 1).all()
    assert set(scored["'@rock"]) == {"shale", "'=1+1", "granite"}
    np.testing.assert_allclose(scored["height"], table["height"])
    assert {each["method"] for each in landslip.compare(study, site.out, ["svm"]).metrics["methods"]} == {
        "svm",
        "slope",
    }


def test_kaghan_units_beat_r_watersheds_half_basins(shared, tmp_path):
    found = landslip.make_slope_units(
        shared / "data/kaghan/AW3D30.tif", tmp_path / "units.gpkg", min_area=105_000, max_variance=0.15
    )
    assert found.metrics["quality"]["units"] == pytest.approx(2070, rel=0.05)
    assert found.metrics["quality"]["variance"] < 0.125
    assert found.metrics["quality"]["smallest_area"] >= 25_000


def test_a_small_area_still_has_units_enough_to_learn_from(shared, tmp_path):
    study = shared / "studies/ecuador.toml"
    metrics = landslip.run(study, tmp_path, units="slope", model="logistic", report=False).metrics
    assert metrics["units"]["mapped"] > 100
    assert sum(metrics["validation"]["spatial"]["landslides"]) == 175


def test_nagaland_and_hong_kong(shared, tmp_path):
    folder = shared / "data/nagaland"
    units = {"path": folder / "input_variables.shp", "ignore": ["cat", "cat2", "time"]}
    labelled = landslip.run({"units": units | {"label": "y"}}, tmp_path, model="logistic").metrics
    assert labelled["units"]["mapped"] == 832
    true_area = gpd.read_file(units["path"]).to_crs("ESRI:54034").area.sum() / 1e6
    assert sum(row["area_km2"] for row in labelled["classes"]) == pytest.approx(true_area, rel=1e-3)
    units["ignore"].append("y")
    assert (
        landslip.run(
            {"units": units, "inventory": folder / "landslide_points.shp"}, tmp_path, model="logistic", **BARE
        ).metrics["landslides"]
        > 140
    )
    table = {
        "path": shared / "data/hongkong/samples_HK_noTS.csv",
        "label": "label",
        "categorical": ["land use", "lithology"],
    }
    metrics = landslip.run({"table": table}, tmp_path, model="logistic", report=False).metrics
    assert (len(metrics["factors"]), metrics["units"]["mapped"]) == (14, 17_093)
    assert metrics["validation"]["spatial"]["roc_auc"]["mean"] > 0.8


@pytest.mark.parametrize("seed", range(8))
def test_outlines_are_gdals_even_around_holes_and_touching_corners(seed):
    random = np.random.default_rng(seed)
    labels = connected_parts(random.choice([-1, 0, 1], (30, 41), p=[0.1, 0.62, 0.28]).astype("i4"))
    grid = Grid(100.0, 900.0, 3.0, 2.0, *labels.shape, None)
    shapes = polygons_of(labels, grid)
    theirs = {
        label: shapely.geometry.shape(outline)
        for outline, label in features.shapes(labels, labels >= 0, transform=grid.transform_of(grid.whole))
    }
    assert shapely.is_valid(shapes).all()
    assert shapely.get_num_interior_rings(shapes).max() > 3
    assert shapely.equals(shapes, [theirs[label] for label in range(len(theirs))]).all()
