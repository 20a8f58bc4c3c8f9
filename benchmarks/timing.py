"""What the benchmarks share."""

import os
import subprocess
import sys
import time


def seconds(work, repeats=3):
    """The best of several runs, so that compiling and first reads do not count."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def ratio(name, ours, peer, theirs):
    print(f"{name}: {theirs / ours:.1f}x {peer} ({ours:.3g} s against {theirs:.3g} s)", flush=True)


def process(*arguments):
    """Wall seconds and peak GiB of one landslip command (Linux)."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "landslip", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20
