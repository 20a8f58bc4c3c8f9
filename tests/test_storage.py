import pickle
import shutil

import numpy as np
import pytest

import landslip
from landslip.core.array_field import ArrayField
from landslip.core.grid import Grid, Window
from landslip.io.cache import CachedLayer
from landslip.io.layers import Dem
from landslip.io.log import InputLog
from landslip.io.packing import DEFLATED, PLANES, RAW, pack, unpack
from landslip.io.readers import dem
from landslip.io.room import require_room_for_map
from landslip.terrain.runout.reach import reach_map
from landslip.terrain.runout.settings import TravelAngles


def test_each_kind_of_array_is_packed_its_own_way_and_loses_no_bit():
    random = np.random.default_rng(0)
    noise = random.integers(0, 2**32, 9000, "u4").view("f4")  # with NaNs of every kind
    kinds = {RAW: noise, DEFLATED: random.choice(noise[:5], 9000), PLANES: np.arange(9000) * 3 + 10**12}
    for expected, values in kinds.items():
        method, data = pack(values, 0.8)
        assert (method, unpack(method, data, values.dtype).tobytes()) == (expected, values.tobytes())
    for values in (np.zeros((2, 0)), np.ones((70, 90), bool).T, np.array(3.5)):
        np.testing.assert_array_equal(unpack(*pack(values, 0.8), values.dtype), values.ravel())


@pytest.mark.parametrize("compressed", [False, True])
def test_a_layer_written_in_any_order_reads_back_through_any_window(tmp_path, compressed):
    random, whole = np.random.default_rng(1), Window(0, 0, 300, 610)
    values = random.choice([0.1, 7, np.nan], whole.shape).astype("f4")
    layer = CachedLayer(tmp_path / "one.layer", whole, compressed)
    layer.write(layer.pieces(values[part.within(whole)], part) for part in whole.split(290, 400)[::-1])
    assert layer.is_whole()
    assert (layer.path.stat().st_size < values.nbytes / 4) == compressed
    for window in map(Window._make, random.integers([-50, -50, 1, 1], [330, 640, 400, 400], (30, 4)).tolist()):
        np.testing.assert_array_equal(layer.read(window), ArrayField(values).read(window))


def test_a_map_needs_room_for_what_is_still_to_write(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=4_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    with pytest.raises(landslip.InputError, match=r"needs about 4.9 MB .* has 4.0 MB free"):
        require_room_for_map(tmp_path / "not" / "yet", 100_000, 100_000, 5)
    (tmp_path / "tile").write_bytes(bytes(1_000_000))
    require_room_for_map(tmp_path, 100_000, 100_000, 5)


def test_a_reach_map_summed_on_disk_equals_the_one_in_memory(site, monkeypatch):
    grid, scores = Grid(0, 0, 20, 20, *site.z.shape, None), np.random.default_rng(0).random(site.z.shape, "f4")
    inputs = ArrayField(site.z), grid, ArrayField(scores), TravelAngles(5, 15)
    expected = reach_map(*inputs).read(grid.whole)
    monkeypatch.setattr("landslip.terrain.runout.blocks.CELLS_IN_MEMORY", 0)
    np.testing.assert_array_equal(reach_map(*inputs).read(grid.whole), expected)
    assert (expected > scores).mean() > 0.5


def test_a_dem_in_memory_reads_like_its_file_and_goes_to_a_cluster_as_the_file(site, monkeypatch):
    def opened():
        heights, grid, _ = dem.open_dem(Dem(path=site.dem), InputLog())
        return heights, heights.read(grid.whole.padded(2))

    heights, decoded = opened()
    sent = pickle.dumps(heights)
    assert len(sent) < decoded.nbytes / 4
    np.testing.assert_array_equal(pickle.loads(sent).read(Window(0, 0, *site.z.shape)), site.z)
    monkeypatch.setattr(dem, "MOST_DECODED_CELLS", 0)
    np.testing.assert_array_equal(opened()[1], decoded)
