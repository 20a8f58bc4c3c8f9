"""The stated limits on input. Each is checked before the work that it guards begins."""

from landslip.core.errors import InputError

CELLS = 1_000_000_000  # [dem] max_cells raises it
WHOLE_GRID_CELLS = 400_000_000  # for zones and a raster inventory, which hold the grid in memory
MAPPED_SLOPE_UNITS = 2**24  # each cell holds its unit's number as a float32
FEATURES = 5_000_000
LANDSLIDES = 1_000_000
TABLE_BYTES = 500_000_000
FOLDER_FILES = 2_000  # that `init` opens
FACTORS = 500
CLASS_LEVELS = 200
WINDOW_CELLS = 2_001
MODEL_BYTES = 4_000_000_000

FEWEST_LANDSLIDES = 10


def refuse_past(limit: int, count: int, subject: str, unit: str, advice: str = "") -> None:
    if count > limit:
        raise InputError(f"{subject} has {count:,} {unit}; the limit is {limit:,}. {advice}".strip())


def require_grid_fits_memory(cells: int, work: str, bytes_a_cell: int = 45) -> None:
    refuse_past(
        WHOLE_GRID_CELLS,
        cells,
        "The grid",
        "cells",
        f"{work} holds the whole grid in memory and would need about {cells * bytes_a_cell / 2**30:,.0f} GiB. "
        "Split the area by catchment, or set a coarser [dem] cell_size.",
    )
