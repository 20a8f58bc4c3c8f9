"""Checksums of files, settings and landslip's own code."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any, cast

import xxhash


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def quick_digest(path: Path) -> str:
    """For telling whether a file has changed, where no one else checks the sum."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, cast(Any, xxhash.xxh3_128)).hexdigest()


def array_digest(values: Any) -> str:
    return hashlib.sha256(values.tobytes()).hexdigest()[:32]


@cache
def _code_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


def fingerprint(*parts: Any) -> str:
    """A key for work done on `parts`. It covers the code too, so no upgrade meets a stale result."""
    text = json.dumps([_code_digest(), *parts], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]
