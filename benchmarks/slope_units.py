"""Slope units beside 20 passes of GRASS r.watershed, if it is installed; and their time and memory as the DEM grows.

python benchmarks/slope_units.py DEM.tif [LARGER_DEM.tif ...]

Every run starts with an empty cache, so each routes the flow.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial

import rasterio
from timing import process, ratio, seconds

import landslip

PASSES = """
r.in.gdal --quiet input="$1" output=dem && g.region raster=dem
start=$(date +%s.%N)
for threshold in $2; do r.watershed -s --quiet --overwrite elevation=dem half_basin=halves threshold=$threshold; done
echo $start $(date +%s.%N)
"""


def uncached(work, *arguments, **settings):
    with tempfile.TemporaryDirectory() as os.environ["LANDSLIP_CACHE"]:
        return work(*arguments, **settings)


def against_grass(dem, target):
    thresholds = " ".join(str(round(1000 * 0.9**step)) for step in range(20))
    command = ["grass", "--tmp-location", dem, "--exec", "sh", "-c", PASSES, "sh", dem, thresholds]
    start, end = map(float, subprocess.run(command, check=True, capture_output=True).stdout.split()[-2:])
    for name, settings in (("Given settings", {"min_area": 105_000, "max_variance": 0.15}), ("Automatic search", {})):
        draw = partial(uncached, landslip.make_slope_units, dem, target, **settings)
        ratio(f"{name}, file to file", seconds(draw), "r.watershed", end - start)
        print(draw().metrics)


with tempfile.TemporaryDirectory() as scratch:
    target = f"{scratch}/units.gpkg"
    for dem in sys.argv[1:]:
        with rasterio.open(dem) as raster:
            cells = raster.height * raster.width
        took, peak = uncached(process, "slope-units", dem, "--out", target)
        print(f"{dem}: {cells / 1e6:.1f} M cells, {took:.1f} s, {peak:.2f} GiB", flush=True)
    if shutil.which("grass"):  # last, as a child's peak memory starts at this process's
        against_grass(sys.argv[1], target)
