"""A results folder. Files are built aside and swapped in together, and only ours are ever replaced."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from landslip._compute.parallel import on_threads
from landslip.core.errors import OutputError
from landslip.io.digests import file_digest, quick_digest


class Outputs:
    def __init__(self, folder: Path, job: str) -> None:
        self.folder, self.job = folder, job
        self.private = folder / ".landslip"
        self.work = self.private / "work"
        self._new, self._old = self.private / "new", self.private / "old"
        self._ledger_file, self._journal = self.private / "written.json", self.private / "publishing.json"
        self._inputs: set[Path] = set()
        self._adding = False

    def _ledger(self) -> dict[str, dict[str, str]]:
        """For each job, the checksums of the files that it wrote here."""
        try:
            return json.loads(self._ledger_file.read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return {}

    def _is_input(self, name: str) -> bool:
        return (self.folder / name).resolve() in self._inputs

    def _is_ours(self, name: str) -> bool:
        path, recorded = self.folder / name, self._ledger().get(self.job, {}).get(name)
        return not path.is_symlink() and _is_as_recorded(path, recorded)

    def join_job_of(self, name: str) -> None:
        """Add to the job that wrote the file `name`, if one did here, and keep its other files.

        That job's next run then replaces or removes what is added, so nothing outlives the map it was made from.
        """
        jobs = (job for job, files in self._ledger().items() if _is_as_recorded(self.folder / name, files.get(name)))
        self.job = next(jobs, self.job)
        self._adding = True

    def claim(self, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
        """Refuse if writing these names would destroy something."""
        self._inputs |= {path.resolve() for path in inputs}
        present = [name for name in names if os.path.lexists(self.folder / name)]
        for name, ours in zip(present, list(on_threads(self._is_ours, present))):
            if self._is_input(name):
                raise OutputError(f"{self.folder / name} is one of the inputs. Write to another place.")
            if not ours:
                raise OutputError(
                    f"{self.folder / name} was not written by this command, or was changed since. "
                    "Move it, or write to another place."
                )

    def path(self, name: str) -> Path:
        """Where to build the file that will be published as `name`."""
        return self._new / name

    def write_json(self, name: str, content: Any) -> None:
        text = json.dumps(json_ready(content), indent=2, ensure_ascii=False, allow_nan=False)
        self.path(name).write_text(text + "\n", encoding="utf-8")

    def _publish(self) -> None:
        files = sorted(self._new.iterdir())
        digests = dict(zip((file.name for file in files), list(on_threads(_synced_digest, files))))
        self.claim(digests)
        ledger = self._ledger()
        kept = ledger.get(self.job, {}) if self._adding else {}
        left_over = [name for name in ledger.get(self.job, {}) if name not in digests and name not in kept]
        stale = [name for name in left_over if self._is_ours(name) and not self._is_input(name)]
        next_ledger = self.private / "next.json"
        next_ledger.write_text(json.dumps(ledger | {self.job: kept | digests}), encoding="utf-8")
        self._journal.write_text(json.dumps(list(digests)), encoding="utf-8")
        try:
            # All the old files leave before a new one arrives, so that two runs' files never mix.
            for name in [*digests, *stale]:
                if (self.folder / name).exists():
                    (self.folder / name).replace(self._old / name)
            for name in digests:
                (self._new / name).replace(self.folder / name)
            next_ledger.replace(self._ledger_file)
        finally:
            self._recover()

    def _recover(self) -> None:
        """Put the earlier results back if a swap was cut short, and clear the scratch folders."""
        if self._journal.exists() and self._journal.stat().st_size and (self.private / "next.json").exists():
            for name in json.loads(self._journal.read_text(encoding="utf-8")):
                if not (self._new / name).exists() and (self.folder / name).exists():
                    (self.folder / name).replace(self._new / name)
            for file in self._old.iterdir():
                file.replace(self.folder / file.name)
        self._journal.unlink(missing_ok=True)
        for scratch in (self._new, self._old):
            shutil.rmtree(scratch, ignore_errors=True)


def _synced_digest(path: Path) -> str:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
    return quick_digest(path)


def _is_as_recorded(path: Path, recorded: str | None) -> bool:
    """The ledgers of releases before 0.3 hold SHA-256, which is the longer."""
    return bool(
        recorded and path.is_file() and (file_digest if len(recorded) == 64 else quick_digest)(path) == recorded
    )


def json_ready(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): json_ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_ready(item) for item in value]
    return None if isinstance(value, float) and not abs(value) < float("inf") else value


@contextmanager
def publishing(folder: str | os.PathLike, job: str) -> Iterator[Outputs]:
    """Collect a job's files, and publish them all if the block succeeds."""
    outputs = Outputs(Path(folder), job)
    try:
        outputs.private.mkdir(parents=True, exist_ok=True)
        with FileLock(outputs.private / "lock", timeout=0):
            outputs._recover()
            outputs._new.mkdir()
            outputs._old.mkdir()
            try:
                yield outputs
                outputs._publish()
                shutil.rmtree(outputs.work / job, ignore_errors=True)
            finally:
                shutil.rmtree(outputs._new, ignore_errors=True)
    except Timeout:
        raise OutputError(f"Another landslip command is writing to {folder}. Wait, or use another.") from None
    except OSError as error:
        raise OutputError(
            f"Cannot write {error.filename or folder}: {error.strerror or error}. "
            "Earlier results are untouched; run again to resume."
        ) from error
