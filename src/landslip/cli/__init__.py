"""The command line. It parses arguments and prints results; `landslip.commands` does the work."""

import atexit
import ctypes
import gc
import sys

from landslip.core.errors import LandslipError

MALLOC_SETTINGS = {-1: 2**28, -3: 2**25 - 1, -8: 1}  # M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX


def _keep_freed_memory() -> None:
    """By default glibc hands each tile's arrays back to the system, and a tenth of a run goes on asking for more."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for setting, value in MALLOC_SETTINGS.items():
            mallopt(setting, value)


def main() -> None:
    from landslip.cli import app, map, reach  # noqa: F401  each adds its commands, in this order

    # The libraries make a million lasting objects as they load. Searching those for garbage slows the start and exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    _keep_freed_memory()
    try:
        app.app(prog_name="landslip")
    except LandslipError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
    except MemoryError:
        print(
            "Error: out of memory. Map a smaller area, use fewer --threads, or set a coarser [dem] cell_size.",
            file=sys.stderr,
        )
        raise SystemExit(2) from None
    except OSError as error:  # such as a full disk under the cache
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
