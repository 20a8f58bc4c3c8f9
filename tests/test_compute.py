import os
import subprocess
import sys
import threading
import time
import warnings

import numpy as np
import pytest
from numba import njit

import landslip
from landslip._compute import lanes
from landslip._compute.parallel import aside, on_threads


def test_lanes_work_out_what_numpy_does():
    @njit
    def worked(ranks, values, result):
        small, floats = lanes.load(ranks, 3, 64), lanes.load(values, 1, 64)
        chosen = (small > 127) & (floats <= 0.5)
        mixed = lanes.multiply_add(lanes.converted(small >> 1, np.float32), floats, 2) / 4
        lanes.store(result, 0, lanes.where(lanes.as_truths(lanes.as_bits(chosen)), mixed, min(1 - floats, 0.25)))
        return lanes.count_true(chosen), lanes.total(floats)

    random, result = np.random.default_rng(0), np.zeros(64, "f4")
    ranks, values = random.integers(256, size=67, dtype="u1"), random.random(65, "f4")
    count, total = worked(ranks, values, result)
    chosen = (ranks[3:] > 127) & (values[1:] <= 0.5)
    expected = np.where(chosen, (ranks[3:] // 2 * values[1:] + 2) / 4, np.minimum(1 - values[1:], 0.25))
    np.testing.assert_allclose(result, expected, rtol=1e-6)
    assert (count, total) == (chosen.sum(), pytest.approx(values[1:].sum()))


@pytest.mark.parametrize("threads", [1, 2])
def test_work_aside_gives_its_result_or_its_error(threads):
    with landslip.computing(threads=threads):
        with aside(threading.get_ident) as result:
            pass
        assert (result() == threading.get_ident()) == (threads == 1)
        with pytest.raises(ZeroDivisionError), aside(lambda: 1 / 0):
            pass


def test_work_aside_leaves_the_warning_filters_as_they_were():
    before = list(warnings.filters)
    with landslip.computing(threads=2), aside(lambda: warnings.simplefilter("ignore")):
        pass
    assert warnings.filters == before


def test_no_task_outlives_a_map_that_fails():
    started, finished = [], []

    def work(number):
        if number == 0:
            raise KeyError
        started.append(number)
        time.sleep(0.05)
        finished.append(number)

    with landslip.computing(threads=2):
        with pytest.raises(KeyError):
            list(on_threads(work, range(20)))
        assert sorted(started) == sorted(finished)


FORKED = """
import os, signal, landslip
from landslip._compute.parallel import on_threads
with landslip.computing(threads=2):
    list(on_threads(abs, range(9)))
    if not os.fork():
        signal.alarm(20)
        os._exit(sum(on_threads(abs, range(9))))
    print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_process_forked_inside_a_block_gets_threads_of_its_own():
    assert subprocess.check_output([sys.executable, "-c", FORKED], text=True).strip() == "36"


FIRST_RUN = """
import subprocess, landslip
from landslip.cli import first_run
started, popen = [], subprocess.Popen
subprocess.Popen = lambda *given, **named: started.append(popen(*given, **named)) or started[-1]
with landslip.computing(threads=2), first_run.compiling_ahead():
    pass
print([process.poll() is not None for process in started if process.args[-1] == first_run.__name__])
"""


def test_only_the_first_run_starts_a_second_process_and_it_ends_with_the_run(tmp_path):
    settings = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "text": True}
    printed = [subprocess.check_output([sys.executable, "-c", FIRST_RUN], **settings).strip() for _ in range(2)]
    assert printed == ["[True]", "[]"]


def test_the_second_process_goes_through_its_steps():
    done = subprocess.run([sys.executable, "-m", "landslip.cli.first_run"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
