"""The command line. It parses arguments and prints results; `landslip.commands` does the work."""

import atexit
import gc
import sys

from landslip.core.errors import LandslipError


def main() -> None:
    from landslip.cli import app, map, reach  # noqa: F401  each adds its commands, in this order

    # The libraries make a million lasting objects as they load. Searching those for garbage slows the start and exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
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
