import json
import socket
import subprocess
import sys

import numpy as np
import pytest
from builders import cli, light, read

import landslip
from landslip.commands.runout import runout

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler and three worker processes, on loopback. Two tests kill one each."""
    folder, processes = tmp_path_factory.mktemp("dask"), []
    shared = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        str(folder / "where.json"),
    ]

    def start(*arguments):
        processes.append(
            subprocess.Popen([sys.executable, "-m", "dask", *arguments, *shared], cwd=folder, stderr=subprocess.DEVNULL)
        )

    try:
        start("scheduler", "--port", "0")
        for _ in range(3):
            start("worker", "--nthreads", "1", "--no-nanny")
        with distributed.Client(scheduler_file=folder / "where.json", timeout=90, set_as_default=False) as client:
            client.wait_for_workers(3, timeout=90)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def rasters(folder):
    return {path.name: read(path) for path in folder.glob("*.tif")}


def test_factors_and_comparisons_equal_the_local_ones(site, cluster):
    client, _ = cluster
    study = site.study_file(factors={"far": {"distance_to": site.vector("mine.gpkg", site.points(3, seed=8))}})
    with distributed.get_task_stream(client) as stream:
        assert (
            cli("factors", study, "--out", site.out, "--tile", 32, "--scheduler", client.scheduler.address).returncode
            == 0
        )
    assert len({task["worker"] for task in stream.data}) > 1
    landslip.write_factors(study, site.folder / "local")
    np.testing.assert_equal(rasters(site.out), rasters(site.folder / "local"))
    methods = ["svm+som", light("pu-bagging")]
    remote = landslip.compare(study, site.out, methods, scheduler=client, report=False).metrics
    assert remote == landslip.compare(study, site.out, methods, report=False).metrics


def test_runout_on_the_workers_equals_the_local_one(site, cluster, monkeypatch):
    client, _ = cluster
    monkeypatch.setattr("landslip.terrain.runout.blocks.BLOCK", 32)
    arguments = site.dem, site.inventory
    with landslip.computing(scheduler=client), distributed.get_task_stream(client) as stream:
        remote = runout(*arguments, angles=8)
    assert len(stream.data) > 16  # most of the 12 blocks, in two passes
    assert remote.metrics["reached_km2"] > 2 * remote.metrics["sources_km2"]
    assert remote.reach.equals(runout(*arguments, angles=8).reach)


def test_slope_units_on_the_workers_equal_the_local_ones(site, cluster, monkeypatch):
    client, _ = cluster
    sea = site.raster("coast.tif", np.maximum(site.z, np.quantile(site.z, 0.1)))
    study = site.study(dem=sea, units={"kind": "slope"}, model="logistic", validation={"scheme": "none"})
    landslip.run(study, site.folder / "local", report=False)
    monkeypatch.setattr("landslip.terrain.flow.tiles.ONE_TILE_CELLS", 0)
    monkeypatch.setattr("landslip.terrain.flow.tiles.SIDE", 48)
    steps = []
    with landslip.reporting_progress(steps.append):
        landslip.run(study, site.out, scheduler=client, report=False)
    assert {("Drawing half-basins", 6, 6), ("Tracing the units", 6, 6)} <= set(steps)
    np.testing.assert_equal(rasters(site.out), rasters(site.folder / "local"))


def test_routing_loses_nothing_when_a_worker_is_killed_midway(site, cluster, monkeypatch):
    client, workers = cluster
    monkeypatch.setattr("landslip.terrain.flow.tiles.ONE_TILE_CELLS", 0)
    monkeypatch.setattr("landslip.terrain.flow.tiles.SIDE", 32)
    z = site.z.round()
    z[30:36, 28:40] = np.nan
    factors = ["twi", "stream_distance", "flow_length_200", "slope_position_20"]
    study = {"dem": site.raster("voids.tif", z), "terrain": {"factors": factors}}
    landslip.write_factors(study, site.folder / "local")
    monkeypatch.setenv("LANDSLIP_CACHE", str(site.folder / "cache"))
    before = len(workers)

    def kill_midway(progress):
        if progress[:2] == ("Filling pits", 2) and len(workers) == before:  # the step that rewrites what it reads
            workers.pop().kill()

    with landslip.reporting_progress(kill_midway), distributed.get_task_stream(client) as stream:
        landslip.write_factors(study, site.out, scheduler=client)
    assert len(client.nthreads()) == len(workers) == before - 1
    assert len(stream.data) > 12 * 16  # the tiles, in each step of two routings
    np.testing.assert_equal(rasters(site.out), rasters(site.folder / "local"))


def test_the_map_equals_the_local_one_when_a_worker_is_killed_midway(site, cluster):
    client, workers = cluster
    study = site.study(model=light("auto"), validation={"folds": 2, "refits": 4})
    local = landslip.run(study, site.folder / "local", report=False).metrics

    def kill_midway(progress):
        if progress[:2] == ("Scoring the map", 3):
            workers.pop().kill()

    with landslip.computing(tile=24), landslip.reporting_progress(kill_midway):
        landslip.run(study, site.out, scheduler=client.scheduler.address, report=False)
    assert len(client.nthreads()) == len(workers) < 3
    np.testing.assert_equal(rasters(site.out), rasters(site.folder / "local"))
    assert json.loads((site.out / "metrics.json").read_text("utf-8"))["validation"] == local["validation"]


def test_an_unreachable_scheduler_gets_a_quick_clear_error(site):
    with socket.socket() as ours:  # bound but not listening, so nothing else can be there
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        done = cli("run", site.study_file(), "--out", site.out, "--scheduler", address, timeout=60)
    assert (done.returncode, done.stderr.strip().splitlines()[-1][:34]) == (2, "Error: No Dask scheduler answered ")
    assert not site.out.exists()
