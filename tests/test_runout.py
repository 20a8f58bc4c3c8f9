"""Runout against closed forms, on simulated slopes."""

import json

import numpy as np
import pytest
import shapely
from builders import SIZE, box, cli, hills, read
from pyproj import CRS

import landslip
from landslip.commands.runout import runout
from landslip.core.array_field import ArrayField
from landslip.core.grid import Grid, Window
from landslip.terrain.runout import blocks, spreading
from landslip.terrain.runout.paths import calibrate, measure_paths
from landslip.terrain.runout.reach import reach_map
from landslip.terrain.runout.settings import Reach, TravelAngles
from landslip.terrain.runout.sources import reach_of_sources

HEIGHT = 200.0
GRIDS = {
    "square": Grid(500_000, 5_000_000, 10, 10, 181, 181, CRS("EPSG:32633")),
    "oblong": Grid(0, 0, 8, 15, 121, 227, None),
    "degrees": Grid(10, 60, 1 / 1200, 1 / 1200, 41, 81, CRS("EPSG:4326")),
}


def tan(degrees):
    return np.tan(np.radians(degrees))


def axes(grid, bearing=90):
    """Metres from the middle cell, along a compass bearing and across it."""
    rows, cols = np.indices(grid.whole.shape)
    dx, dy = grid.spacing(grid.whole)
    east, north = (cols - grid.width // 2) * dx[:, None], (grid.height // 2 - rows) * dy[:, None]
    sin, cos = np.sin(np.radians(bearing)), np.cos(np.radians(bearing))
    return np.round([east * sin + north * cos, east * cos - north * sin], 6)


def plane_and_flat(along, height=HEIGHT, slope=40):
    return np.maximum(height - along * tan(slope), 0)


def middle(grid):
    source = np.zeros(grid.whole.shape)
    source[grid.height // 2, grid.width // 2] = 1
    return source


def reached(z, grid, sources, *angles):
    angles = TravelAngles(angles[0], angles[-1])
    return reach_of_sources(ArrayField(z), grid, ArrayField(sources), angles).read(grid.whole)


def mapped(z, grid, scores):
    return reach_map(ArrayField(z), grid, ArrayField(scores), Reach().travel_angles).read(grid.whole)


@pytest.mark.parametrize("name", GRIDS)
@pytest.mark.parametrize("bearing", [0, 11, 22.5, 45, 100, 157.5, 200, 270, 333])
def test_the_reach_is_height_over_tan_alpha_in_any_direction(name, bearing):
    grid = GRIDS[name]
    along, across = axes(grid, bearing)
    reach = reached(plane_and_flat(along), grid, middle(grid), 15)
    cell = max(spacing.max() for spacing in grid.spacing(grid.whole))
    assert along[reach > 0].max() == pytest.approx(HEIGHT / tan(15), abs=cell)
    assert along[reach > 0].min() > -cell / 2
    assert abs(np.average(across, weights=reach)) < cell / 2


def test_under_a_wide_source_the_share_of_angles_that_get_there_sets_the_reach():
    grid = GRIDS["square"]
    along, _ = axes(grid)
    reach = reached(plane_and_flat(along), grid, along == 0, 15, 30)[60:120].mean(axis=0)
    distances = along[0, along[0] > 0]
    shares = np.clip((HEIGHT / distances - tan(15)) / (tan(30) - tan(15)), 0, 1)
    assert -np.log1p(-reach[along[0] > 0]) == pytest.approx(shares, abs=0.07)  # straying adds a little


@pytest.mark.parametrize("obstacle", ["pit", "dam", "void", "terrace"])
def test_debris_in_a_channel_passes(obstacle):
    grid = GRIDS["square"]
    along, across = axes(grid, 70)
    z, near = 1000 - along * tan(25) + 0.7 * np.abs(across), np.hypot(along - 400, across)
    z = {
        "pit": z - 90 * np.exp(-((near / 40) ** 2)),
        "dam": z + 80 * np.exp(-(((along - 400) / 30) ** 2)),
        "void": np.where(near < 60, np.nan, z),
        "terrace": z + np.clip(along - 400, 0, 120) * tan(25),
    }[obstacle]
    reach = reached(z, grid, middle(grid), 8)
    assert np.nanmax(reach[np.abs(along - 800) < 10]) > 0.4
    assert not (reach[(np.abs(across) > 80) & (along > 700)] > 0.01).any()


def test_debris_follows_a_bend():
    grid = GRIDS["square"]
    along, across = axes(grid)
    off_channel = np.abs(across - 150 * (1 - np.cos(along / 130)))
    reach = reached(1000 - along * tan(25) + 0.7 * off_channel, grid, middle(grid), 11)
    assert reach[:, -8].max() > 0.3
    assert off_channel[reach > 0.05].max() < 70


def test_debris_crosses_a_valley_floor_that_falls_gently_along_the_valley():
    grid = GRIDS["square"]
    along, across = axes(grid)
    reach = reached(plane_and_flat(along) + across * tan(1), grid, middle(grid), 15)
    assert along[reach > 0.01].max() > 0.9 * HEIGHT / tan(15)


def test_a_walk_goes_on_through_any_number_of_windows(monkeypatch):
    grid, z = Grid(0, 0, 20, 20, 90, 110, None), hills(relief=90)
    scores = np.random.default_rng(0).random(z.shape, "f4")
    whole = mapped(z, grid, scores)
    for module, name, value in ((blocks, "BLOCK", 16), (blocks, "CELLS_IN_MEMORY", 0), (spreading, "BLOCK", 16)):
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(spreading, "MARGIN", 3)
    with landslip.computing(threads=1):
        field = reach_map(ArrayField(z), grid, ArrayField(scores), Reach().travel_angles)
    assert field.read(grid.whole) == pytest.approx(whole, abs=1e-6)
    with landslip.computing(threads=3, tile=16):
        assert np.array_equal(mapped(z, grid, scores), field.read(grid.whole))
    window = Window(17, 31, 20, 9)
    assert np.array_equal(field.read(window), field.read(grid.whole)[window.within(grid.whole)])


@pytest.mark.parametrize("seed", range(3))
def test_reach_is_never_below_susceptibility_and_is_mapped_where_it_is(seed):
    rng, z = np.random.default_rng(seed), hills(seed=seed)
    scores = rng.choice(np.array([0, 1, np.nan, *rng.random(30)], "f4"), z.shape)
    z[rng.random(z.shape) < 0.01] = np.nan
    reach = mapped(z, Grid(0, 0, 20, 20, *z.shape, None), scores)
    assert np.array_equal(np.isnan(reach), np.isnan(scores))
    assert not (reach < scores).any()
    assert np.nanmax(reach) <= 1


@pytest.mark.parametrize(("cell", "height"), [(2, 15), (10, 30), (10, 200), (90, 300)])
def test_ground_under_a_dangerous_slope_is_dangerous(cell, height):
    grid = Grid(0, 0, cell, cell, 61, 301, None)
    along, _ = axes(grid)
    foot = height / tan(40)
    scores = np.where((along >= 0) & (along < foot), 0.9, 0.02)
    reach = mapped(np.minimum(plane_and_flat(along, height), height), grid, scores)[20:40]
    assert reach[:, (along[0] >= foot) & (along[0] < 1.3 * foot)].min() > 0.55
    assert reach[:, along[0] > height / tan(11) + max(3 * cell, 30)].max() < 0.021


def test_the_cell_size_hardly_changes_the_reach():
    def at_foot(cell):
        grid = Grid(0, 0, cell, cell, 81, 2000 // cell + 1, None)
        along, _ = axes(grid)
        reach = mapped(np.minimum(plane_and_flat(along), HEIGHT), grid, np.where(along < 240, 0.7, 0))
        return reach[30:50, along[0] == 400].mean()

    assert [at_foot(5), at_foot(40)] == pytest.approx([at_foot(10)] * 2, abs=0.04)


def test_a_slope_outside_the_boundary_threatens_the_ground_inside(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK", 32)
    grid = GRIDS["square"]
    along, across = axes(grid)
    z = np.minimum(plane_and_flat(along), HEIGHT)
    scores = np.where((along > 0) & (along < 235), 0.85, 0.02)
    cut = np.where((along < 400) & (across < 300), np.nan, scores)
    under = (along == 420) & (np.abs(across) < 200)
    assert mapped(z, grid, cut)[under].mean() == pytest.approx(mapped(z, grid, scores)[under].mean(), abs=0.03)
    assert mapped(z, grid, cut)[under].min() > 0.5


def test_a_slope_steeper_than_all_the_mapped_ground_is_assumed_dangerous():
    grid = GRIDS["square"]
    along, across = axes(grid)
    z = np.minimum(plane_and_flat(along), HEIGHT)
    only_the_flat = np.where(along < 400, np.nan, 0.02)
    assert mapped(z, grid, only_the_flat)[(along == 420) & (np.abs(across) < 200)].min() > 0.5


def outlines(grid, bearing, angles):
    """Paths from the middle cell down `plane_and_flat`."""
    x, y = grid.centres(np.array(grid.height // 2), np.array(grid.width // 2))
    sin, cos = np.sin(np.radians(bearing)), np.cos(np.radians(bearing))
    lines = [shapely.LineString([(x, y), (x + sin * length, y + cos * length)]) for length in HEIGHT / tan(angles)]
    return shapely.buffer(lines, 12, cap_style="flat")


@pytest.mark.parametrize("bearing", [90, 20, 235])
def test_calibration_recovers_the_angles_of_simulated_paths(bearing):
    grid, angles = GRIDS["square"], np.linspace(16, 30, 21)
    along, _ = axes(grid, bearing)
    paths = measure_paths(ArrayField(plane_and_flat(along)), grid, outlines(grid, bearing, angles))
    assert [path.angle for path in paths] == pytest.approx(angles, abs=1.5)
    assert along.ravel()[paths[0].source].max() < 90
    assert along.ravel()[paths[0].deposit].min() > HEIGHT / tan(40)
    fitted = calibrate(Reach(), paths)
    assert (fitted.flattest, fitted.steepest, fitted.paths) == pytest.approx((16.7, 29.3, 21), abs=1.2)
    assert "calibrated on 21" in fitted.assumption
    assert calibrate(Reach(angles=20), paths) == TravelAngles(20, 20)
    assert calibrate(Reach(kind="rockfall"), paths[:5]) == TravelAngles(28, 40, "rockfall")


def test_outlines_of_scars_alone_do_not_clear_the_ground_below():
    grid = GRIDS["square"]
    along, _ = axes(grid)
    dem = ArrayField(np.minimum(plane_and_flat(along), HEIGHT))
    scars = outlines(grid, 90, np.linspace(45, 60, 12))
    angles = calibrate(Reach(), measure_paths(dem, grid, scars))
    assert angles.flattest > 37
    reach = reach_map(dem, grid, ArrayField(np.where((along > 0) & (along < 235), 0.9, 0.02)), angles)
    assert reach.read(grid.whole)[60:120, along[0] == 400].min() > 0.5


def test_points_and_specks_leave_the_published_angles():
    grid = GRIDS["square"]
    points = shapely.points(*grid.centres(np.arange(-3, 40), np.arange(-3, 40)))
    shapes = np.append(points, shapely.buffer(points, 6))
    paths = measure_paths(ArrayField(plane_and_flat(axes(grid)[0])), grid, shapes)
    assert calibrate(Reach(), paths) == TravelAngles(11, 35, "debris-flow")
    assert [len(path.cells) for path in paths[:5]] == [0, 0, 0, 1, 1]


@pytest.fixture
def slope(site):
    return site.raster("slope.tif", np.tile(10 + plane_and_flat(np.arange(60) * SIZE), (30, 1)).astype("f4"))


def test_the_command_writes_the_reach(site, slope):
    sources = site.vector("sources.gpkg", [box(10, 0, 3, 1).buffer(-1), box(500, 0, 1, 1)])
    done = cli("runout", slope, sources, "--out", site.out, "--angle", 20)
    assert done.returncode == 0, done.stderr
    assert "rows 2" in done.stdout
    reach, summary = read(site.out / "reach.tif"), json.loads((site.out / "runout.json").read_text("utf-8"))
    assert np.flatnonzero(reach.any(axis=0)).max() == int(HEIGHT / tan(20) / SIZE)
    assert (reach[10:13, 0] == 1).all()
    assert summary["reached_km2"] == pytest.approx((reach > 0).sum() * SIZE**2 / 1e6)
    assert summary["sources_km2"] == pytest.approx(3 * SIZE**2 / 1e6)


def test_a_raster_of_sources_gives_what_their_outline_does(site, slope):
    marked = np.zeros((30, 60), "u1")
    marked[10:13, 1:3] = 1
    runout(slope, site.raster("sources.tif", marked), site.out)
    for sources in (site.vector("sources.gpkg", [box(10, 1, 3, 2)]), site.raster("numbered.tif", 7 * marked)):
        assert np.array_equal(read(site.out / "reach.tif"), runout(slope, sources).reach)


def test_a_source_on_a_flat_is_noted(site, slope):
    assert "no debris leaves" in runout(slope, site.vector("sources.gpkg", [box(10, 40, 1, 1)])).notes[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"kind": "rockfal"}, "rockfall"), ({"angles": 0.3}, "angles"), ({"angles": [10, 20, 30]}, "one angle")],
)
def test_bad_settings_are_refused(site, slope, settings, message):
    with pytest.raises(landslip.InputError, match=message):
        runout(slope, site.vector("sources.gpkg", [box(10, 0, 1, 1)]), **settings)
