"""Every command on a study: from the shell with an empty cache, again with a full one, and from Python.

python benchmarks/commands.py STUDY.toml [COMMAND ...]
"""

import os
import sys
import tempfile

from timing import process, seconds

import landslip
from landslip.units.opening import Inputs

path = sys.argv[1]
study, model = landslip.load_study(path), "pu-bagging"
dem, inventory, slides = study.dem.model_dump(), study.inventory.path[0], Inputs(study).landslides
place = float(slides.x[0]), float(slides.y[0])
with tempfile.TemporaryDirectory() as scratch:
    out, fitted = f"{scratch}/out", f"{scratch}/fitted"
    commands = {
        "bare-run": (
            ["run", path, "--out", fitted, "--model", model, "--validation", "none", "--no-report"],
            lambda: landslip.run(path, fitted, model=model, validation="none", report=False),
        ),
        "check": (["check", path, "--out", out], lambda: landslip.check(path, out)),
        "factors": (
            ["factors", path, "--out", f"{out}/f", "--model", model],
            lambda: landslip.write_factors(path, f"{out}/f", model=model),
        ),
        "screen": (["screen", path, "--out", out], lambda: landslip.screen(path, out)),
        "compare": (
            ["compare", path, "--out", out, "-m", "logistic,xgboost"],
            lambda: landslip.compare(path, out, ["logistic", "xgboost"]),
        ),
        "predict": (["predict", fitted, path, "--out", out], lambda: landslip.predict(fitted, path, out)),
        "explain": (["explain", fitted, path, *place], lambda: landslip.explain(fitted, path, *place)),
        "evaluate": (
            ["evaluate", f"{fitted}/susceptibility.tif", inventory],
            lambda: landslip.evaluate(f"{fitted}/susceptibility.tif", inventory),
        ),
        "slope-units": (
            ["slope-units", *dem["path"], "--band", dem["band"] or 1, "--out", f"{out}/units.gpkg"],
            lambda: landslip.make_slope_units(dem, f"{out}/units.gpkg"),
        ),
    }
    for name in sys.argv[2:] or commands:
        arguments, function = commands[name]
        os.environ["LANDSLIP_CACHE"] = f"{scratch}/cache-{name}"
        (cold, peak), (warm, _) = process(*arguments), process(*arguments)
        print(
            f"{name}: cold {cold:.1f} s, warm {warm:.1f} s, Python {seconds(function, 1):.1f} s, {peak:.2f} GiB",
            flush=True,
        )
