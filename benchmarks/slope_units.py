"""Slope units beside 20 passes of GRASS r.watershed, and their growth with the number of cells.

python benchmarks/slope_units.py DEM.tif [LARGER_DEM.tif ...]
"""

import subprocess
import sys
import tempfile

from timing import process, ratio, seconds

import landslip

PASSES = """
r.in.gdal --quiet input="$1" output=dem && g.region raster=dem
start=$(date +%s.%N)
for threshold in $2; do r.watershed -s --quiet --overwrite elevation=dem half_basin=halves threshold=$threshold; done
echo $start $(date +%s.%N)
"""

dem = sys.argv[1]
thresholds = " ".join(str(round(1000 * 0.9**step)) for step in range(20))
command = ["grass", "--tmp-location", dem, "--exec", "sh", "-c", PASSES, "sh", dem, thresholds]
start, end = map(float, subprocess.run(command, check=True, capture_output=True).stdout.split()[-2:])
with tempfile.TemporaryDirectory() as scratch:
    target = f"{scratch}/units.gpkg"
    for name, settings in (("Given settings", {"min_area": 105_000, "max_variance": 0.15}), ("Automatic search", {})):
        took = seconds(lambda settings=settings: landslip.make_slope_units(dem, target, **settings))
        ratio(f"{name}, file to file", took, "r.watershed", end - start)
        print(landslip.make_slope_units(dem, target, **settings).metrics)
    for larger in sys.argv[2:]:
        print(larger, "{:.1f} s, {:.2f} GiB".format(*process("slope-units", larger, "--out", target)), flush=True)
