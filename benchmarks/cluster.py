"""The share of the processor time that stays on the client, on a local Dask cluster of two workers.

python benchmarks/cluster.py STUDY.toml [run|factors]
python benchmarks/cluster.py DEM.tif slope-units
python benchmarks/cluster.py DEM.tif runout SOURCES

Flow is routed, and slope units drawn, on the workers only if the DEM has over 5 million cells.
Run it twice, so that compiling does not count.
"""

import os
import sys
import tempfile
import time
from collections import Counter

from distributed import Client, SubprocessCluster

import landslip

COMMANDS = {
    "run": landslip.run,
    "factors": landslip.write_factors,
    "slope-units": lambda dem, out: landslip.make_slope_units(dem, f"{out}/units.gpkg"),
    "runout": landslip.runout,
}


def measure(client, command, *arguments):
    on_client, on_workers, steps = Counter(), Counter(), ["Between steps"]

    def clocks():
        return time.process_time(), sum(client.run(time.process_time).values())

    def charge():
        nonlocal last
        now = clocks()
        step = steps[min(1, len(steps) - 1)]  # the outermost
        on_client[step] += now[0] - last[0]
        on_workers[step] += now[1] - last[1]
        last = now

    def follow(progress):
        if progress.done in (0, progress.total):
            charge()
            steps.pop() if progress.done else steps.append(progress.step)

    last = clocks()
    with landslip.reporting_progress(follow), landslip.computing(scheduler=client):
        command(*arguments)
    charge()
    for step in [*on_client, "In all"]:
        here, there = (times.total() if step == "In all" else times[step] for times in (on_client, on_workers))
        print(f"{step:32} client {here:6.1f} s, workers {there:6.1f} s: {here / (here + there):4.0%} on the client")


if __name__ == "__main__":
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "n_workers": 2, "threads_per_worker": 1}
    with tempfile.TemporaryDirectory() as scratch, SubprocessCluster(**options) as cluster, Client(cluster) as client:
        os.environ["LANDSLIP_CACHE"] = f"{scratch}/cache"
        command = COMMANDS[sys.argv[2] if sys.argv[2:] else "run"]
        measure(client, command, sys.argv[1], *sys.argv[3:], f"{scratch}/out")
