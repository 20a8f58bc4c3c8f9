"""Write a study of ten mirrored copies of a DEM, with 5,260 simulated landslides that favour steep ground.

python benchmarks/tenfold_study.py DEM.tif FOLDER      (a projected DEM with no voids)
"""

import sys
from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio

folder = Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)
with rasterio.open(sys.argv[1]) as source:
    z, profile = np.pad(source.read(1), [(0, 4 * source.height), (0, source.width)], "symmetric"), source.profile
with rasterio.open(folder / "dem.tif", "w", **profile | {"height": z.shape[0], "width": z.shape[1]}) as target:
    target.write(z, 1)
steepness = np.hypot(*np.gradient(z))
rate = np.exp(np.tanh((steepness - steepness.mean()) / steepness.std())).ravel().astype(float)
rows, cols = np.unravel_index(np.random.default_rng(0).choice(rate.size, 5260, p=rate / rate.sum()), z.shape)
points = gpd.points_from_xy(*rasterio.transform.xy(profile["transform"], rows, cols), crs=profile["crs"])
gpd.GeoSeries(points).to_file(folder / "landslides.gpkg")
(folder / "study.toml").write_text('dem.path = "dem.tif"\ninventory.path = "landslides.gpkg"\n')
