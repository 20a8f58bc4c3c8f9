"""Costly layers, kept between runs under a fingerprint of all that they were made from."""

import atexit
import functools
import os
import shutil
import tempfile
import time
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs

from landslip.core.grid import Window
from landslip.io.packing import pack, unpack
from landslip.io.room import require_room

KEEP_BYTES = 20 * 2**30
IN_USE_SECONDS = 24 * 3600  # another run may still be reading a younger file
PLAIN_CELLS = 16_000_000  # a layer of more cells is compressed
PIECE = 256  # the side of a compressed piece
LEAST_BYTES_A_CELL = 1  # that a compressed layer is expected to take


@functools.cache
def _default_folder() -> Path:
    """The user's cache or, with no home to write in, a temporary folder that lasts as long as the process."""
    folder = Path(platformdirs.user_cache_dir("landslip"))
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        return folder
    folder = Path(tempfile.mkdtemp(prefix="landslip-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def cache_folder() -> Path:
    return Path(os.environ.get("LANDSLIP_CACHE") or _default_folder()).resolve()


def require_cache_room(size: float, work: str) -> None:
    _drop_oldest(cache_folder())
    require_room(cache_folder(), size, work, "Free some space, or set LANDSLIP_CACHE to a folder on another disk.")


class Piece(NamedTuple):
    window: Window
    method: int
    data: bytes


@dataclass(frozen=True)
class CachedLayer:
    """Pieces of the grid in any order, a table of where they are, its length, and a CRC-32 of all that."""

    path: Path
    whole: Window
    compressed: bool
    dtype: str = "<f4"  # as stored. It is always read as float32.

    @classmethod
    def at(cls, key: str, whole: Window, plain: bool = False, dtype: str = "<f4") -> "CachedLayer":
        """`plain` suits a layer that is read many times over, or that would hardly shrink."""
        compressed = not plain and whole.height * whole.width > PLAIN_CELLS
        return cls(cache_folder() / f"{key}.layer", whole, compressed, dtype)

    @property
    def expected_bytes(self) -> int:
        bytes_a_cell = LEAST_BYTES_A_CELL if self.compressed else np.dtype(self.dtype).itemsize
        return self.whole.height * self.whole.width * bytes_a_cell

    def is_whole(self) -> bool:
        try:
            size, checksum = self.path.stat().st_size - 4, 0
            with self.path.open("rb") as file:
                while size > 0 and (chunk := file.read(min(size, 1 << 22))):
                    size, checksum = size - len(chunk), zlib.crc32(chunk, checksum)
                intact = file.tell() > 0 and file.read(5) == checksum.to_bytes(4, "little")
            os.utime(self.path)
        except OSError:
            return False
        return intact

    def pieces(self, values: np.ndarray, window: Window) -> list[Piece]:
        """Make a window's values ready to be written. Any thread or worker may do this part."""
        values = np.asarray(values, self.dtype)
        if not self.compressed:
            return [Piece(window, *pack(values, 0))]
        return [Piece(part, *pack(values[part.within(window)], 0.8)) for part in window.split(PIECE, PIECE)]

    @contextmanager
    def writing(self) -> Iterator[Callable[[Iterable[Piece]], None]]:
        """Gives a function that adds pieces. The layer appears only if the block ends well."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        partial, checksum, table = self.path.with_suffix(f".{uuid.uuid4().hex}.partial"), 0, []

        def append(data: bytes) -> None:
            nonlocal checksum
            checksum = zlib.crc32(data, checksum)
            file.write(data)

        def add(pieces: Iterable[Piece]) -> None:
            for window, method, data in pieces:
                table.append((*window, method, file.tell(), len(data)))
                append(data)

        try:
            with partial.open("wb") as file:
                yield add
                append(np.array([*np.ravel(table), len(table)], "<i8").tobytes())
                file.write(checksum.to_bytes(4, "little"))
            partial.replace(self.path)
        finally:
            partial.unlink(missing_ok=True)

    def write(self, parts: Iterable[Iterable[Piece]]) -> None:
        with self.writing() as add:
            for pieces in parts:
                add(pieces)

    def read(self, window: Window) -> np.ndarray:
        values, stored = window.blank(), np.asarray(np.memmap(self.path, mode="r"))
        count = int.from_bytes(stored[-12:-4].tobytes(), "little")
        table = stored[-12 - 7 * 8 * count : -12].view("<i8").reshape(count, 7)
        corners, sizes = table[:, :2] - window[:2], table[:, 2:4]
        for *place, method, start, size in table[((corners < window.shape) & (corners > -sizes)).all(axis=1)].tolist():
            if part := window.overlap(piece := Window(*place)):
                unpacked = unpack(method, stored[start : start + size], self.dtype).reshape(piece.shape)
                values[part.within(window)] = unpacked[part.within(piece)]
        return values


def _drop_oldest(folder: Path) -> None:
    with suppress(OSError):  # another run may be tidying too
        for scratch in folder.glob("landslip-*.scratch"):  # left by a run that was killed
            if time.time() - max(path.stat().st_mtime for path in (scratch, *scratch.iterdir())) > IN_USE_SECONDS:
                shutil.rmtree(scratch)
        ours = [*folder.glob("?" * 32 + ".layer"), *folder.glob("?" * 32 + ".*.partial")]
        total = 0
        for status, path in sorted(((path.stat(), path) for path in ours), key=lambda pair: -pair[0].st_mtime):
            total += status.st_size
            unwanted = total > KEEP_BYTES or path.suffix == ".partial"
            if unwanted and time.time() - status.st_mtime > IN_USE_SECONDS:
                path.unlink()
