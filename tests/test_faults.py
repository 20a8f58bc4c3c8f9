import hashlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from builders import BARE, cli, read

import landslip
from landslip import OutputError
from landslip.io.results_folder import publishing


def visible(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


STAGES = [
    "landslip.workflow.fitting.fit_method",
    "landslip.workflow.fitting._refit",
    "landslip.workflow.fitting.promise_breaks",
    "landslip.io.writers.geotiff.RasterWriter.write",
    "landslip.commands.map_files.write_metrics",
    "landslip.io.results_folder._synced_digest",
]


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")], ids=repr)
def test_a_fault_at_any_stage_leaves_earlier_results_whole(site, monkeypatch, fault):
    def fail(*_):
        raise fault

    landslip.run(site.study(), site.out, report=False)
    before = visible(site.out)
    for stage in STAGES:
        with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, OutputError)):
            patch.setattr(stage, fail)
            landslip.run(site.study(), site.out, seed=1, report=False)
        assert visible(site.out) == before
    monkeypatch.setattr(STAGES[0], fail)  # the fit is not done again
    landslip.run(site.study(), site.out, seed=1, report=False)
    assert read(site.out / "susceptibility.tif").tobytes() not in before["susceptibility.tif"]
    assert json.loads((site.out / "run.json").read_text("utf-8"))["seed"] == 1


KILLED = """
import os, sys, landslip
die = lambda progress: progress[:2] == ("Scoring the map", 6) and os._exit(9)
with landslip.computing(tile=32), landslip.reporting_progress(die):
    landslip.run(sys.argv[1], sys.argv[2], report=False)
"""


def test_a_killed_run_resumes_to_the_same_map_even_if_a_checkpoint_is_damaged(site):
    study = site.study_file()
    assert subprocess.run([sys.executable, "-c", KILLED, study, site.out]).returncode == 9
    assert visible(site.out) == {}
    saved = list(site.out.glob(".landslip/work/run/*/*"))
    max(saved, key=lambda path: path.stat().st_mtime_ns).write_bytes(b"PK")
    with landslip.computing(tile=32):
        resumed = landslip.run(study, site.out, report=False)
        assert resumed.metrics == landslip.run(study, site.folder / "fresh", report=False).metrics
    assert json.loads((site.out / "run.json").read_text("utf-8"))["resumed_steps"] == len(saved) - 1
    np.testing.assert_array_equal(read(site.out / "uncertainty.tif"), read(site.folder / "fresh/uncertainty.tif"))
    assert not list(site.out.glob(".landslip/work/run/*"))


def publish(folder, text, names="abc"):
    with publishing(folder, "job") as outputs:
        for name in names:
            outputs.path(name).write_text(text)


@pytest.mark.parametrize("moves", range(7))
@pytest.mark.parametrize("killed", [False, True])
def test_a_swap_cut_short_never_mixes_two_runs(tmp_path, monkeypatch, moves, killed):
    publish(tmp_path, "old")
    replace, done = Path.replace, []

    def failing(path, target):
        done.append(path)
        if len(done) == moves + 1 or (killed and len(done) > moves):  # a dead process cannot tidy up either
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", failing)
        if killed:
            patch.setattr("shutil.rmtree", lambda path, **_: None if done or not path.exists() else path.rmdir())
        publish(tmp_path, "new", "abd")
    assert len(set(visible(tmp_path).values())) <= 1
    with pytest.raises(ZeroDivisionError), publishing(tmp_path, "job"):
        raise ZeroDivisionError
    assert visible(tmp_path) == dict.fromkeys("abc", b"old")
    publish(tmp_path, "new", "abd")
    assert visible(tmp_path) == dict.fromkeys("abd", b"new")


@pytest.mark.parametrize("command", [["run", "--no-report"], ["factors"]])
def test_a_disk_that_really_fills(site, command):
    resource = pytest.importorskip("resource")
    study = site.study_file(pool=1000)
    assert cli(*command, study, "--out", site.out).returncode == 0
    before = visible(site.out)
    for size in (20_000, 200_000):
        done = cli(*command, study, "--out", site.out, cap=(resource.RLIMIT_FSIZE, size))
        assert (done.returncode, "Cannot write" in done.stderr, "Traceback" in done.stderr) == (2, True, False), (
            done.stderr
        )
        assert visible(site.out) == before


def test_a_second_run_into_a_busy_folder_is_refused(site):
    study = site.study_file()
    with publishing(site.out, "run") as outputs:
        outputs.path("first.txt").write_text("whole")
        done = cli("run", study, "--out", site.out)
    assert (done.returncode, "Another landslip command" in done.stderr) == (2, True)
    assert visible(site.out) == {"first.txt": b"whole"}


def test_no_input_and_no_file_of_the_users_is_overwritten(site):
    site.out.mkdir()
    (site.out / "classes.tif").write_text("mine")
    with pytest.raises(OutputError, match=r"classes\.tif was not written by this command"):
        landslip.run(site.study(), site.out, **BARE)
    assert visible(site.out) == {"classes.tif": b"mine"}
    (site.out / "classes.tif").unlink()
    landslip.run(site.study(), site.out, **BARE)
    with pytest.raises(OutputError, match="one of the inputs"):
        landslip.run(site.study(factors={"earlier": site.out / "susceptibility.tif"}), site.out, **BARE)
    (site.out / "classes.csv").write_text("edited")
    with pytest.raises(OutputError, match="changed since"):
        landslip.run(site.study(), site.out, **BARE)


def test_an_earlier_runs_extra_files_do_not_linger(site):
    landslip.run(site.study(), site.out, report=False)
    (site.out / "notes.txt").write_text("mine")
    landslip.run(site.study(), site.out, model="slope", **BARE)
    landslip.run(site.study(), site.folder / "fresh", model="slope", **BARE)
    assert set(visible(site.out)) == {*visible(site.folder / "fresh"), "notes.txt"}
    assert "uncertainty.tif" not in visible(site.out)


def test_results_that_an_earlier_release_wrote_are_replaced_unless_changed(tmp_path):
    def publish(text):
        with publishing(tmp_path, "run") as outputs:
            outputs.path("map.txt").write_text(text)

    publish("first")
    as_in_0_2 = {"run": {"map.txt": hashlib.sha256(b"first").hexdigest()}}
    (tmp_path / ".landslip/written.json").write_text(json.dumps(as_in_0_2))
    publish("second")
    (tmp_path / ".landslip/written.json").write_text(json.dumps(as_in_0_2))
    with pytest.raises(OutputError, match="changed since"):
        publish("third")
    assert (tmp_path / "map.txt").read_text() == "second"
