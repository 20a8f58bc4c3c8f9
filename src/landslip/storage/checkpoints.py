"""Finished pieces of a run, kept until it is published so that an interrupted run resumes."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from landslip.parallel import spread
from landslip.storage.archive import DAMAGE, read_archive, write_archive

Item = TypeVar("Item")
Result = TypeVar("Result")


class Checkpoints:
    def __init__(self, parent: Path, key: str) -> None:
        self.folder = parent / key
        self.folder.mkdir(parents=True, exist_ok=True)
        self.resumed = 0
        for other in parent.iterdir():  # work on other inputs or settings
            if other != self.folder:
                shutil.rmtree(other, ignore_errors=True)

    def load(self, name: str) -> Any:
        return read_archive(self.folder / name)

    def _finished(self, name: str) -> bool:
        try:
            self.load(name)
        except (OSError, *DAMAGE):
            return False
        self.resumed += 1
        return True

    def _save(self, name: str, result: Any) -> None:
        partial = self.folder / f"{name}.partial"
        write_archive(partial, result)
        partial.replace(self.folder / name)

    def once(self, name: str, work: Callable[[], Result]) -> Result:
        if self._finished(name):
            return self.load(name)
        result = work()
        self._save(name, result)
        return result

    def each(self, prefix: str, work: Callable[[Item], Any], items: Sequence[Item], doing: str) -> list[str]:
        """Do the unfinished items in parallel, and return the name to `load` each result by."""
        names = [f"{prefix}-{number}" for number in range(len(items))]
        todo = [number for number, name in enumerate(names) if not self._finished(name)]
        for result, number in zip(spread(work, [items[number] for number in todo], doing), todo):
            self._save(names[number], result)
        return names
