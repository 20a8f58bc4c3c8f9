"""Follow debris over one window of a DEM, as walks that gravity steers and an energy line stops.

A walk moves freely between cell centres, so no direction is favoured. It keeps its heading where the ground is
level, which carries it over flats, and it leaves a pit by the outlet. One walk stands for the whole range of
travel angles: its weight falls as the angle back to its source drops through that range.
"""

import numpy as np

from landslip._compute.jit import inlined, kernel
from landslip.terrain.flow.tiles import COL_STEPS, ROW_STEPS
from landslip.terrain.runout.pits import NO_PIT

# A walk is one row of numbers. Its place is in cells of the whole grid, and its heading is a unit vector.
ROW, COL, SOUTH, EAST, TOP, LENGTH, LEAST_TANGENT, WEIGHT, STEERING, VOID_LENGTH, SEED = range(11)
WALK_COLUMNS = 11
# While it moves, it also holds the ground under it, and the weight of its last step.
HEIGHT, RISE_SOUTH, RISE_EAST, PER_DY, PER_DX, OUT_SOUTH, OUT_EAST, LOAD = range(11, 19)

# Metres in which a 45° side slope turns a walk by one radian. That is v²/g, here for speeds of about 7 to 20 m/s.
INERTIA = (5.0, 40.0)
WANDER = 0.03  # radians by which the heading strays at random, for each square root of a metre
PIT_PULL = 0.7  # a walk that climbs a pit's side is turned to the outlet as if by a slope of this gradient
LONGEST_VOID = 1000.0  # metres of missing DEM that a walk crosses
_TOGETHER = 64  # walks that step at once, in the processor's vector lanes
_STOPPED = -1.0
_OUT_SOUTH, _OUT_EAST = (np.insert(PIT_PULL * steps, NO_PIT, np.nan) for steps in (ROW_STEPS, COL_STEPS))


@inlined
def _next_seed(seed: float) -> float:
    """A linear congruential generator on 32 bits, which a float holds exactly."""
    product = seed * 1664525 + 1013904223
    return product - np.floor(product / 2**32) * 2**32


@inlined
def _first_seed(number: int) -> float:
    """Scramble a walk's number with the finaliser of SplitMix64."""
    bits = np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(bits >> np.uint64(32))


@inlined
def _rise(before: float, here: float, after: float) -> float:
    """Metres gained across a cell. Beside a void it is taken from the other side."""
    rise = (after - before) / 2
    if rise != rise:
        rise = after - here if after == after else here - before
    return rise if rise == rise else 0.0


@inlined
def _ramp(tangents: np.ndarray) -> tuple[float, float, float]:
    flattest, steepest, share = tangents[0], tangents[1], tangents[2]
    return flattest, 1 / max(steepest - flattest, 1e-9), share


@inlined
def _share(tangent: float, ramp: tuple[float, float, float]) -> float:
    """How much of the debris is still moving: all above the steepest angle, and none below the flattest."""
    flattest, per_tangent, share = ramp
    return share * min(max((tangent - flattest) * per_tangent, 0.0), 1.0)


@kernel
def release(
    z: np.ndarray, weights: np.ndarray, counts: np.ndarray, numbers: np.ndarray, corner: tuple[int, int],
    dx: np.ndarray, dy: np.ndarray, step: float, walks: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Start `counts` walks of `weights` each from a block's cells, in rows of zeros. `z` has a margin of one cell."""
    made = 0
    for row in range(counts.shape[0]):
        for col in range(counts.shape[1]):
            if not counts[row, col]:
                continue
            top = z[row + 1, col + 1]
            south = -_rise(z[row, col + 1], top, z[row + 2, col + 1]) / dy[row]
            east = -_rise(z[row + 1, col], top, z[row + 1, col + 2]) / dx[row]
            slope = np.hypot(south, east)
            if not slope > 0:
                continue
            south, east = south / slope, east / slope
            for index in range(counts[row, col]):
                seed = _first_seed(numbers[row, col] * 65536 + index)
                # Side by side along the contour, so that all start at the cell's own height.
                aside = ((index + seed / 2**32) / counts[row, col] - 0.5) * np.sqrt(dx[row] * dy[row])
                seed = _next_seed(seed)
                walks[made, ROW] = corner[0] + row + 0.5 + (aside * east + step * south) / dy[row]
                walks[made, COL] = corner[1] + col + 0.5 + (step * east - aside * south) / dx[row]
                walks[made, SOUTH], walks[made, EAST] = south, east
                walks[made, TOP], walks[made, LENGTH], walks[made, LEAST_TANGENT] = top, step, np.inf
                walks[made, WEIGHT], walks[made, SEED] = weights[row, col], seed
                walks[made, STEERING] = step / (INERTIA[0] + (INERTIA[1] - INERTIA[0]) * seed / 2**32)
                made += 1
    return walks[:made]


@inlined
def _advance(lanes: np.ndarray, count: int, corner: tuple[int, int], step: float, tangents: np.ndarray) -> None:
    """Weigh and take one step of each walk. It reads nothing but the lanes, so it compiles to vector instructions."""
    own, published = _ramp(tangents[0]), _ramp(tangents[1])
    wander = WANDER * np.sqrt(12 * step)  # the width of a uniform draw with that deviation
    for at in range(count):
        down, across, here = lanes[ROW, at] - corner[0], lanes[COL, at] - corner[1], lanes[HEIGHT, at]
        rise_south, rise_east = lanes[RISE_SOUTH, at], lanes[RISE_EAST, at]
        ground = here + rise_south * (down - np.floor(down) - 0.5) + rise_east * (across - np.floor(across) - 0.5)
        tangent, least = (lanes[TOP, at] - ground) / lanes[LENGTH, at], lanes[LEAST_TANGENT, at]
        lanes[LEAST_TANGENT, at] = least = tangent if tangent < least else least
        lanes[VOID_LENGTH, at] = void_length = lanes[VOID_LENGTH, at] + (0.0 if here == here else step)
        share = _share(least, own) + _share(least, published)
        load = lanes[WEIGHT, at] * share
        lanes[LOAD, at] = load if (share > 0) & (void_length <= LONGEST_VOID) else _STOPPED

        south, east, per_dy, per_dx = lanes[SOUTH, at], lanes[EAST, at], lanes[PER_DY, at], lanes[PER_DX, at]
        pull_south, pull_east = -rise_south * per_dy, -rise_east * per_dx
        out_south, out_east = lanes[OUT_SOUTH, at], lanes[OUT_EAST, at]
        if (out_south == out_south) & (pull_south * south + pull_east * east < 0):
            pull_south, pull_east = out_south, out_east
        lanes[SEED, at] = seed = _next_seed(lanes[SEED, at])
        turn, steering = (seed / 2**32 - 0.5) * wander, lanes[STEERING, at]
        south, east = south + turn * east + steering * pull_south, east - turn * south + steering * pull_east
        scale = 1 / np.sqrt(south * south + east * east + 1e-30)
        lanes[SOUTH, at], lanes[EAST, at] = south * scale, east * scale
        lanes[ROW, at] += step * per_dy * south * scale
        lanes[COL, at] += step * per_dx * east * scale
        lanes[LENGTH, at] += step


def follow(
    walks: np.ndarray, z: np.ndarray, exits: np.ndarray, corner: tuple[int, int], dx: np.ndarray, dy: np.ndarray,
    step: float, tangents: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """Return the weight of the walks' steps in each cell, and the walks that left the window. Changes `walks`."""
    steps, left = np.zeros(z.size, np.float32), np.zeros(len(walks), np.bool_)
    _follow(walks, z.ravel(), exits.ravel(), z.shape, corner, 1 / dx, 1 / dy, step, tangents, steps, left)
    return steps.reshape(z.shape), walks[left]


@kernel
def _follow(
    walks: np.ndarray, heights: np.ndarray, ways_out: np.ndarray, shape: tuple[int, ...], corner: tuple[int, int],
    per_dx: np.ndarray, per_dy: np.ndarray, step: float, tangents: np.ndarray, steps: np.ndarray, left: np.ndarray,
) -> None:  # fmt: skip
    one, width = np.uint64(1), np.uint64(shape[1])  # unsigned, to spare the test for negative indices
    lanes, cells, moving = (
        np.empty((LOAD + 1, _TOGETHER)),
        np.empty(_TOGETHER, np.uint64),
        np.empty(_TOGETHER, np.uint64),
    )
    count = started = min(_TOGETHER, len(walks))
    for at in range(count):
        moving[at] = at
        for column in range(WALK_COLUMNS):
            lanes[column, at] = walks[at, column]
    while count:
        for at in range(count):
            down, across = lanes[ROW, at] - corner[0], lanes[COL, at] - corner[1]
            if 1 <= down < shape[0] - 1 and 1 <= across < shape[1] - 1:
                row = np.uint64(down)
                cells[at] = cell = row * width + np.uint64(across)
                lanes[HEIGHT, at] = here = heights[cell]
                rise_south = rise_east = 0.0
                if here == here:
                    rise_south = _rise(heights[cell - width], here, heights[cell + width])
                    rise_east = _rise(heights[cell - one], here, heights[cell + one])
                lanes[RISE_SOUTH, at], lanes[RISE_EAST, at] = rise_south, rise_east
                lanes[PER_DY, at], lanes[PER_DX, at] = per_dy[row], per_dx[row]
                lanes[OUT_SOUTH, at], lanes[OUT_EAST, at] = _OUT_SOUTH[ways_out[cell]], _OUT_EAST[ways_out[cell]]
            else:
                left[moving[at]] = True
                for column in range(WALK_COLUMNS):
                    walks[moving[at], column] = lanes[column, at]
                lanes[VOID_LENGTH, at] = np.inf  # which stops it here
        _advance(lanes, count, corner, step, tangents)
        for at in range(count - 1, -1, -1):
            if lanes[LOAD, at] != _STOPPED:
                steps[cells[at]] += lanes[LOAD, at]
            elif started < len(walks):
                for column in range(WALK_COLUMNS):
                    lanes[column, at] = walks[started, column]
                moving[at], started = started, started + 1
            else:
                count -= 1
                for column in range(WALK_COLUMNS):
                    lanes[column, at] = lanes[column, count]
                moving[at] = moving[count]
