"""The command line. It parses arguments and prints results; `landslip.commands` does the work."""

import sys
import warnings
from typing import Any

from landslip.errors import LandslipError


def _hide_thread_noise() -> None:
    """scikit-learn resets the warning filters as it fits. On threads it then warns of that, past any filter."""
    show = warnings.showwarning

    def shown_unless_noise(message: Warning | str, *where: Any) -> None:
        if "sklearn.utils.parallel.delayed" not in str(message):
            show(message, *where)

    warnings.showwarning = shown_unless_noise  # type: ignore[assignment]


def main() -> None:
    from landslip.cli.app import app

    _hide_thread_noise()
    try:
        app(prog_name="landslip")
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
