"""What counts as a landslide, and as ground."""

import numpy as np
import pytest
import shapely
from builders import BARE, SHAPE, SIZE, box, hills, loaded, read

import landslip
from landslip.core.array_field import ArrayField
from landslip.core.grid import Grid
from landslip.io.readers.rasterizing import RasterizedPolygons
from landslip.models.settings import Method
from landslip.models.training_rows import training_rows
from landslip.terrain.water import level_water


def water_of(z):
    grid = Grid(0, 0, SIZE, SIZE, *z.shape, None)
    return RasterizedPolygons.of(level_water(ArrayField(z.astype("f4")), grid), grid).read(grid.whole) == 1


@pytest.mark.parametrize("whole_metres", [False, True])
def test_the_sea_and_a_lake_are_found_across_blocks(whole_metres):
    z, (rows, cols) = hills((600, 700), relief=80) + 200, np.indices((600, 700))
    lake, sea = np.hypot(rows - 505, cols - 515) < 30, cols < 90
    z = np.where(sea, 0, np.where(lake, 300, z))
    np.testing.assert_array_equal(water_of(z.round() if whole_metres else z), lake | sea)


def test_plains_terraces_and_plateaus_are_land():
    z, cols = hills((200, 300)), np.indices((200, 300))[1]
    assert not water_of(np.where(cols < 200, (20 + cols / 40).round(), z)).any()  # a plain, in steps of a metre
    assert not water_of(np.where(cols < 200, 20 + cols / 400, z)).any()
    assert not water_of(np.minimum(z, 640)).any()
    assert not water_of(np.full((50, 50), 7.0)).any()


@pytest.mark.parametrize("units", ["cells", "slope"])
def test_the_sea_earns_random_landslides_no_skill_and_takes_no_share_of_a_class(site, units):
    land = np.broadcast_to(np.arange(SHAPE[1]) >= 55, SHAPE)
    dem = site.raster(
        "coast.tif", np.where(land, (site.z - 400) * np.clip((np.arange(110) - 54) / 12, 0, 1), 0).astype("f4")
    )
    study = site.study(
        dem=dem, inventory=site.vector("random.gpkg", site.points(150, land * 1.0)), units={"kind": units}
    )
    result = landslip.run(study | {"validation": {"refits": 0}}, site.out, report=False)
    assert result.metrics["auc"] == pytest.approx(0.5, abs=0.08)
    assert sum(row["area_km2"] for row in result.metrics["classes"]) == pytest.approx(land.sum() * SIZE**2 / 1e6)
    np.testing.assert_array_equal(np.isfinite(read(site.out / "susceptibility.tif")), land)
    assert any("sea or lakes" in note for note in result.notes)


def test_water_may_be_switched_off_or_outlined(site):
    dem = site.raster("lake.tif", np.maximum(site.z, 570))
    mapped = [
        np.isfinite(
            read(landslip.run(site.study(dem=dem, area=area), site.out, **BARE).folder / "susceptibility.tif")
        ).sum()
        for area in ({}, {"water": "none"}, {"water": site.vector("lake.gpkg", [box(0, 0, 10, 10)])})
    ]
    assert mapped[0] < site.z.size - 500
    assert mapped[1:] == [site.z.size, site.z.size - 100]


@pytest.mark.parametrize("model", ["auto", "logistic"])
def test_every_landslide_weighs_the_same_and_its_whole_outline_is_used(site, model):
    outlines = [box(2 + 8 * number, 5, 3, 3 + 9 * number) for number in range(11)]
    _, sample, _ = loaded(site.study(inventory=site.vector("slides.gpkg", outlines), area={"surveyed": "all"}))
    rows = training_rows(sample, Method(name=model), 0)
    places = sample.place[rows.rows]
    for outline in outlines:
        inside = shapely.contains_xy(outline, *places.T)
        assert (inside & rows.landslide).sum() == 32
        assert not (inside & ~rows.landslide).any()
        assert np.ptp(places[inside, 0]) > 0.6 * (outline.bounds[2] - outline.bounds[0])


def test_a_long_slides_scarp_supplies_half_of_its_cells_though_its_deposit_is_wider(site):
    slides = [shapely.union(box(8, col, 20, 1), box(28, col - 2, 25, 5)) for col in range(4, 108, 8)]
    dem = site.raster("fan.tif", 900 - 3 * np.indices(SHAPE)[0].astype("f4") + site.z / 100)
    _, sample, _ = loaded(site.study(dem=dem, inventory=site.vector("long.gpkg", slides)))
    rows = sample.footprints // SHAPE[1]
    assert (rows < 31.5).mean() == pytest.approx(0.5, abs=0.06)  # the highest quarter of each outline
    assert (rows[:, :4] < 31.5).mean() == pytest.approx(0.5, abs=0.15)
    assert rows.max() > 48
