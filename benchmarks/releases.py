"""One run from a warm Python, beside the same run by another checkout of landslip, each with an empty cache.

python benchmarks/releases.py OTHER_CHECKOUT STUDY.toml [MODEL [bare]]
"""

import os
import subprocess
import sys
from pathlib import Path

from timing import ratio

RUN = """
import os, statistics, sys, tempfile, time, landslip
study, model, *bare = sys.argv[1:]
with tempfile.TemporaryDirectory() as folder:
    os.environ["LANDSLIP_CACHE"] = folder + "/cache"
    landslip.demo(folder + "/warm", model=model, validation="none")  # imports and compiles
    times = []
    while len(times) < 5 and sum(times) < 30:  # a short run is repeated, since the machine's speed wanders
        os.environ["LANDSLIP_CACHE"], out = f"{folder}/cache{len(times)}", f"{folder}/out{len(times)}"
        start = time.perf_counter()
        landslip.run(study, out, model=model, **({"validation": "none", "report": False} if bare else {}))
        times.append(time.perf_counter() - start)
    print(statistics.median(times))
"""


def seconds_in(checkout):
    command = [sys.executable, "-c", RUN, sys.argv[2], *(sys.argv[3:] or ["auto"])]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(Path(checkout, "src"))}))


ratio(" ".join(sys.argv[2:]), seconds_in(Path(__file__).parents[1]), "the other checkout", seconds_in(sys.argv[1]))
