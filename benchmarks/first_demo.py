"""`landslip demo` with no kernel compiled yet, as after installing, beside the same by another checkout.

python benchmarks/first_demo.py OTHER_CHECKOUT
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from timing import process, ratio


def first_demo(checkout):
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(PYTHONPATH=str(Path(checkout, "src")), NUMBA_CACHE_DIR=folder, LANDSLIP_CACHE=folder)
        return process("demo", "--out", Path(folder, "demo"))[0]


pairs = [(first_demo(Path(__file__).parents[1]), first_demo(sys.argv[1])) for _ in range(3)]
ours, theirs = map(statistics.median, zip(*pairs))
ratio("The first demo", ours, "the other checkout", theirs)
