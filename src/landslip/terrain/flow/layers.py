"""The layers that come from routing a DEM. All that are missing from the cache are made in one routing."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from landslip._compute import progress
from landslip._compute.parallel import on_threads
from landslip.core.grid import Field, Grid, Window
from landslip.io.cache import CachedLayer, Piece, require_cache_room
from landslip.io.digests import fingerprint
from landslip.io.scratch import Scratch, scratch_space
from landslip.io.sources import store
from landslip.terrain.flow.routing import SCRATCH_BYTES_A_CELL, Flow, cached_directions, store_directions
from landslip.terrain.flow.streams import StreamDistance, Streams
from landslip.terrain.flow.tiles import Tiling
from landslip.terrain.flow.voids import Ground, read_ground

Layers = dict[str, CachedLayer]


def _as_pieces(ground: Ground, layers: dict[int, CachedLayer], values: np.ndarray, tile: Window) -> list[list[Piece]]:
    """`layers` says which of the planes of `values` are wanted."""
    void, planes = ground.void(tile), values.reshape(-1, *tile.shape)
    return [layer.pieces(np.where(void, np.nan, planes[place]), tile) for place, layer in layers.items()]


def _write(ground: Ground, layers: dict[int, CachedLayer], by_tile: Callable[..., Iterable]) -> None:
    with ExitStack() as files:
        adders = [files.enter_context(layer.writing()) for layer in layers.values()]
        for tile_pieces in by_tile(partial(_as_pieces, ground, layers)):
            for add, pieces in zip(adders, tile_pieces):
                add(pieces)


@dataclass(frozen=True)
class FlowLayers:
    dem: Field
    grid: Grid
    dem_key: Any
    stream_area: float

    def computed(self, names: set[str]) -> Layers:
        """Any of contributing_area, streams, stream_distance, stream_height_N, flow_length_N and ridge_depth_N."""
        layers = {name: self._layer(name) for name in sorted(names)}
        if missing := {name: layer for name, layer in layers.items() if not layer.is_whole()}:
            size = SCRATCH_BYTES_A_CELL * self.grid.cells + sum(layer.expected_bytes for layer in missing.values())
            require_cache_room(size, "Routing flow")
            with progress.step("Routing flow"):
                self._compute(missing)
        return layers

    def _layer(self, name: str) -> CachedLayer:
        key = fingerprint(self.grid.identity, self.dem_key, self.stream_area, name)
        return CachedLayer.at(key, self.grid.whole, plain=name == "contributing_area")

    def _compute(self, layers: Layers) -> None:
        ridges = {name: layers.pop(name) for name in list(layers) if name.startswith("ridge_")}
        with scratch_space() as scratch:
            ground = read_ground(self.dem, tiling := Tiling.of(self.grid), scratch)
            jobs = [partial(self._route, ground, part, part is ridges) for part in (ridges, layers) if part]
            # Tiles fill the cores by themselves. With only one, the two routings run side by side.
            distances = list((on_threads if tiling.is_single else map)(lambda job: job(scratch), jobs))[-1]
            if distances:
                store(distances, layers["stream_distance"], "stream_distance")

    def _route(self, ground: Ground, layers: Layers, upside_down: bool, kept: Scratch) -> StreamDistance | None:
        """Write the layers, but for the stream distance: that is returned, with its file in the `kept` scratch."""
        with scratch_space() as scratch:
            flow = Flow(ground, scratch, upside_down)
            if not upside_down:
                store_directions(flow, cached_directions(ground))
            if "contributing_area" in layers:
                _write(ground, {0: layers["contributing_area"]}, flow.multiple_flow_area)
            if set(layers) == {"contributing_area"}:
                return None
            area, largest = flow.single_flow_area()
            self._write_descents(ground, flow, area, layers)
            # A DEM too small for the threshold still has its main channel.
            streams = Streams(ground, area, min(np.float32(self.stream_area), largest / 2))
            if "streams" in layers:
                store(streams, layers["streams"], "streams")
            return StreamDistance.to(streams, self.grid, kept.new_path()) if "stream_distance" in layers else None

    def _write_descents(self, ground: Ground, flow: Flow, area: Field, layers: Layers) -> None:
        cells = {name: int(name.rsplit("_", 1)[1]) for name in layers if name[-1].isdigit()}
        if ladder := sorted(set(cells.values())):
            planes = {2 * ladder.index(cells[name]) + name.startswith("flow_length"): layers[name] for name in cells}
            thresholds = [(count - 0.5) * self.grid.cell_size**2 for count in ladder]
            _write(ground, planes, partial(flow.to_streams, area, thresholds))
