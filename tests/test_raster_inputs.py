import numpy as np
import pytest
import rasterio
from builders import BARE, NORTH, SHAPE, SIZE, WEST, box, centres, cli, factors_of, loaded, read, transform
from pyproj import Transformer

import landslip
from landslip import InputError

X, Y = centres()


def test_a_dem_in_tiles_has_no_seam(site):
    site.raster("tile_a.tif", site.z[:, :61])
    site.raster("tile_b.tif", site.z[:40, 60:], transform=transform(WEST + 60 * SIZE))
    site.raster("tile_c.tif", site.z[40:, 60:], transform=transform(WEST + 60 * SIZE, NORTH - 40 * SIZE))
    whole, joined = factors_of({"dem": site.dem}), factors_of({"dem": str(site.folder / "tile_*.tif")})
    for name, values in whole.items():
        np.testing.assert_array_equal(joined[name], values)


def test_a_south_up_dem_keeps_its_grid_in_the_results(site):
    flipped = transform(WEST, NORTH - SHAPE[0] * SIZE, SIZE, -SIZE)
    landslip.run(site.study(), site.out, **BARE)
    landslip.run(
        site.study(dem=site.raster("flipped.tif", site.z[::-1], transform=flipped)), site.folder / "up", **BARE
    )
    with rasterio.open(site.folder / "up/susceptibility.tif") as dataset:
        assert dataset.transform == flipped
        np.testing.assert_array_equal(dataset.read(1)[::-1], read(site.out / "susceptibility.tif"))


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_no_crs_anywhere_is_one_local_grid_and_says_so(site):
    study = site.study(
        dem=site.raster("local.asc", site.z, None), inventory=site.vector("local.shp", site.points(), None)
    )
    result = landslip.run(study, site.out, validation="none")
    assert "one local grid" in result.notes[0]
    landslip.run(site.study(), site.folder / "placed", **BARE)
    np.testing.assert_allclose(
        read(site.out / "susceptibility.tif"), read(site.folder / "placed/susceptibility.tif"), atol=1e-4
    )


def test_a_missing_custom_or_wrong_crs(site):
    np.testing.assert_array_equal(site.factor(path=site.raster("bare.tif", site.z, None)), site.z)
    custom = "+proj=tmerc +lon_0=15 +k=0.9996 +x_0=0 +datum=WGS84 +units=m"
    shifted = site.raster("custom.tif", site.z, custom, transform(WEST - 500_000))
    np.testing.assert_allclose(site.factor(path=shifted), site.z, atol=1e-3)
    wrong = site.raster("wrong.tif", site.z, "EPSG:32634")
    with pytest.raises(
        InputError, match=r"misses the area. It spans x 499000 .*the area spans x 499000 .* 4[67]\d.\d km apart"
    ):
        site.factor(path=wrong)
    np.testing.assert_array_equal(site.factor(path=wrong, crs="EPSG:32633"), site.z)
    with pytest.raises(InputError, match="impossible in its CRS"):
        factors_of({"dem": {"path": site.dem, "crs": "EPSG:4326"}})
    with pytest.raises(InputError, match="look like degrees"):
        factors_of({"dem": site.raster("degrees.tif", site.z, None, transform(10, 45, 0.0003))})


@pytest.mark.parametrize("cell", [0.00008, 0.002])
def test_other_grids_are_aligned_and_classes_are_never_interpolated(site, cell):
    lon, lat = np.meshgrid(np.arange(14.97, 15.03, cell) + cell / 2, np.arange(45.18, 45.13, -cell) - cell / 2)
    x, _ = Transformer.from_crs("EPSG:4326", "EPSG:32633", always_xy=True).transform(lon, lat)
    place = ("EPSG:4326", transform(14.97, 45.18, cell))
    np.testing.assert_allclose(site.factor(path=site.raster("x.tif", x - WEST, *place)), X - WEST, atol=2)
    stripes = site.raster("stripes.tif", np.where(x // 400 % 2, 10, 50).astype("u1"), *place)
    assert np.unique(site.factor(path=stripes, categorical=True)).tolist() == [10, 50]
    around_north = site.raster("aspect.tif", np.where(x // 400 % 2, 359, 1).astype("f4"), *place)
    assert np.unique(site.factor(path=around_north, circular=True)).tolist() == [1, 359]


MARKERS = [(np.nan, "f4"), (-9999, "i2"), (-3.4e38, "f4"), (32767, "i2"), (65535, "u2"), (-1.797e308, "f8")]


@pytest.mark.parametrize(("marker", "dtype"), MARKERS)
def test_nodata_is_masked_if_declared_and_refused_if_not(site, marker, dtype):
    values = site.z.astype(dtype)
    values[7, 9] = marker
    expected = site.z.astype(dtype).astype("f4")
    expected[7, 9] = np.nan
    np.testing.assert_array_equal(site.factor(path=site.raster("declared.tif", values, nodata=marker)), expected)
    if abs(marker) < 1e39:  # beyond float32 it reads as infinite, and is masked
        for grid in (transform(), transform(WEST - 7, NORTH + 7)):  # resampling must not blur it away
            with pytest.raises(InputError, match=r"Add the line nodata = "):
                site.factor(path=site.raster("undeclared.tif", values, transform=grid))
        np.testing.assert_array_equal(site.factor(path=site.raster("undeclared.tif", values), nodata=marker), expected)


def test_a_marker_can_be_declared_a_measurement_and_impossible_heights_are_refused(site):
    assert site.factor(path=site.raster("real.tif", np.full(SHAPE, 32767, "i2")), nodata="none")[0, 0] == 32767
    with pytest.raises(InputError, match="z_unit"):
        factors_of({"dem": site.raster("centimetres.tif", site.z * 100)})


def test_gaps_are_mapped_reported_and_flagged(site):
    z, rain = site.z.copy(), X.astype("f4")
    z[:10, :11], rain[:, 99:] = np.nan, np.nan
    result = landslip.run(
        site.study(dem=site.raster("void.tif", z), factors={"rain": site.raster("rain.tif", rain)}), site.out, **BARE
    )
    lacking = sum(point.x > WEST + 99 * SIZE for point in site.points())
    assert "110 cells (1.1%) have no value" in result.notes[0]
    assert any(f"'rain' has no value on 10% of the area and at {lacking} landslides" in note for note in result.notes)
    assert (np.isnan(read(site.out / "susceptibility.tif")) == np.isnan(z)).all()
    assert ((read(site.out / "applicability.tif") == 3) == np.isnan(rain)).all()


def test_packed_rasters_ascii_grids_and_bands_by_name(site):
    packed = site.raster("packed.tif", np.full(SHAPE, 1234, "i2"), packing=(0.01, 5))
    np.testing.assert_allclose(site.factor(path=packed), 17.34, rtol=1e-6)
    np.testing.assert_allclose(site.factor(path=site.raster("grid.asc", site.z)), site.z, rtol=1e-6)
    both = site.raster("both.tif", [site.steepness, site.z], names=("slope", "elev"))
    np.testing.assert_array_equal(site.factor(path=both, band="Elev"), site.z)
    for band, message in ((None, "2 bands .slope, elev"), ("elv", "Did you mean 'elev'"), (3, "no band 3")):
        with pytest.raises(InputError, match=message):
            site.factor(path=both, band=band)


def test_a_netcdf_layer_stored_from_south_to_north(site):
    import netCDF4

    with netCDF4.Dataset(site.folder / "layer.nc", "w") as file:
        for name, start, units in (("lat", 45.0, "degrees_north"), ("lon", 14.8, "degrees_east")):
            file.createDimension(name, 40)
            axis = file.createVariable(name, "f8", name)
            axis[:], axis.units = start + 0.01 * np.arange(40), units
        file.createVariable("v", "f4", ("lat", "lon"))[:] = file["lat"][:][:, None] * np.ones(40)
    latitude = Transformer.from_crs("EPSG:32633", "EPSG:4326", always_xy=True).transform(X, Y)[1]
    np.testing.assert_allclose(site.factor(path=site.folder / "layer.nc"), latitude, atol=1e-4)


def test_a_continuous_class_is_refused_and_a_constant_is_dropped(site):
    with pytest.raises(InputError, match=rf"'rock' is taken as categorical but has {len(np.unique(site.z)):,} levels"):
        loaded(site.study(factors={"rock": {"path": site.dem, "categorical": True}}))
    result = landslip.run(site.study(factors={"same": site.raster("same.tif", np.ones(SHAPE, "f4"))}), site.out, **BARE)
    assert "same" not in result.metrics["factors"]
    assert "'same' has one value throughout, so it was dropped." in result.notes


@pytest.mark.parametrize("form", ["distance", "mask", "classes", "gaps"])
def test_a_factor_made_from_the_inventory_is_caught(site, form):
    on = site.factor(distance_to=site.inventory) == 0
    factor = {
        "distance": lambda: {"distance_to": site.inventory},
        "mask": lambda: {"path": site.raster("scars.tif", (on & (X > WEST + 300)).astype("u1"))},
        "classes": lambda: {
            "path": site.raster("cover.tif", np.where(on, 14, site.z // 50 * 2 + 1).astype("u1"), nodata=0),
            "categorical": True,
        },
        "gaps": lambda: {"path": site.raster("holes.tif", np.where(on, np.nan, site.z))},
    }[form]()
    with pytest.raises(InputError, match="'scars' shows target leakage"):
        loaded(site.study(factors={"scars": factor}))
    assert loaded(site.study(factors={"scars": factor | {"trusted": True}}))[1].columns[-1].name == "scars"


def test_a_truncated_or_missing_raster(site):
    whole = (site.folder / site.dem).read_bytes()
    for length in (20, len(whole) // 2):
        (site.folder / "cut.tif").write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"dem: cannot read .*cut\.tif.*truncated"):
            loaded(site.study(dem=site.folder / "cut.tif"))
    with pytest.raises(InputError, match=r"dem: there is no file .*dme\.tif\. Did you mean 'dem\.tif'"):
        loaded(site.study(dem=site.folder / "dme.tif"))


def test_with_no_dem_the_first_factor_gives_the_grid(site):
    study = site.study(
        dem=None,
        factors={"steep": site.raster("steep.tif", site.steepness)},
        area={"boundary": site.vector("b.gpkg", [box(0, 0, 90, 100)])},
    )
    assert landslip.run(study, site.out).metrics["auc"] > 0.75
    assert np.isfinite(read(site.out / "susceptibility.tif")).sum() == 9000


def test_a_dem_can_be_coarsened(site):
    found = factors_of({"dem": {"path": site.dem, "cell_size": 40}})["elevation"]
    np.testing.assert_allclose(found, site.z.reshape(45, 2, 55, 2).mean(axis=(1, 3)), rtol=1e-6)


@pytest.mark.parametrize("command", ["run", "slope-units"])
def test_a_huge_header_is_refused_at_once_under_a_memory_cap(site, command):
    side, message = 80_000, "6,400,000,000 cells; the limit is 1,000,000,000"
    resource = pytest.importorskip("resource")
    shape = {"height": side, "width": side, "count": 1, "dtype": "float32", "crs": "EPSG:32633"}
    with rasterio.open(
        site.folder / "huge.tif", "w", transform=transform(width=1), sparse_ok=True, tiled=True, bigtiff="YES", **shape
    ):
        pass
    study = site.study_file(dem={"path": "huge.tif"}, units={"kind": "slope"})
    done = cli(
        command,
        study if command == "run" else site.folder / "huge.tif",
        "--out",
        site.out if command == "run" else site.out / "units.gpkg",
        timeout=60,
        cap=(resource.RLIMIT_DATA, 2**31),
    )
    assert (done.returncode, "GiB" in done.stderr, message in done.stderr) == (2, True, True), done.stderr


def test_kvam_has_no_crs_and_a_raster_inventory(shared, site):
    folder = shared / "data/kvam"
    study = {
        "dem": folder / "dem.asc",
        "inventory": folder / "source.asc",
        "factors": {"zone": {"path": folder / "zones.asc", "categorical": True}},
    }
    assert landslip.run(study, site.out, model="logistic").metrics["landslides"] == 14


def test_a_users_aspect_raster_is_circular_only_if_it_holds_degrees(site):
    degrees = factors_of({"dem": site.dem})["aspect"]
    for values, kind in ((degrees, "angle"), (np.radians(degrees), "number")):
        _, sample, _ = loaded(site.study(factors={"Aspect": site.raster("facing.tif", values)}))
        assert [column.kind for column in sample.columns if column.name.lower() == "aspect"] == [kind]


def test_dem_tiles_on_different_lattices_give_one_map_whatever_the_tile_size(site):
    site.raster("tile_a.tif", site.z[:, :60])
    site.raster("tile_b.tif", site.z[:, 55:], crs="+proj=tmerc +lon_0=15.002 +k=0.9996 +x_0=500157 +datum=WGS84",
                transform=transform(WEST + 55 * SIZE + 3))  # fmt: skip
    maps = []
    for tile in (512, 23):
        with landslip.computing(tile=tile):
            landslip.run(site.study(dem=str(site.folder / "tile_*.tif")), site.out, **BARE)
        maps.append(read(site.out / "susceptibility.tif"))
    np.testing.assert_array_equal(*maps)
    assert np.isfinite(maps[0]).sum() == pytest.approx(site.z.size, rel=0.02)
