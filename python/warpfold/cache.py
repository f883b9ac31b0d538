"""Compiled programs on disk, one file each.

A file appears by a rename and carries a checksum, so readers need no lock: they see a whole
program, or compile again. A cache that cannot be used is the same as an empty one.
"""

import hashlib
import os
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from warpfold import _core

_DEFAULT_BYTES = 1 << 30
_PROGRAM, _UNFINISHED = ".warpfold", ".warpfold-unfinished"
_ABANDONED_SECONDS = 3600


def folder() -> Path:
    if chosen := os.environ.get("WARPFOLD_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "warpfold"


def _limit() -> int:
    text = os.environ.get("WARPFOLD_CACHE_BYTES") or str(_DEFAULT_BYTES)
    if not text.isdecimal():
        raise ValueError(f"WARPFOLD_CACHE_BYTES must be a number of bytes, not {text!r}")
    return int(text)


@cache
def _compiler() -> tuple[str, int, int]:
    """Tells apart two builds of one version."""
    status = os.stat(_core.library_path)
    return _core.__version__, status.st_size, status.st_mtime_ns


def _path(request: object) -> Path:
    return folder() / (hashlib.sha256(repr((_compiler(), request)).encode()).hexdigest() + _PROGRAM)


def load(request: object) -> _core.Program | None:
    """The program stored for `request`, whose `repr` must say all that it depends on."""
    if _limit() == 0:
        return None
    path = _path(request)
    try:
        program = _core.Program(path.read_bytes())
    except (OSError, _core.Error):
        return None
    with suppress(OSError):
        os.utime(path)
    return program


def store(request: object, program: _core.Program) -> None:
    data = program.emit("program")
    if len(data) > _limit():
        return
    with suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder(), suffix=_UNFINISHED, delete=False) as file:
            file.write(data)
        os.replace(file.name, _path(request))
        _trim()


def _trim() -> None:
    """Removes the programs used longest ago, and what killed writers left."""
    programs, abandoned = [], time.time() - _ABANDONED_SECONDS
    for entry in os.scandir(folder()):
        with suppress(FileNotFoundError):
            status = entry.stat()
            if entry.name.endswith(_PROGRAM):
                programs.append((status.st_mtime_ns, status.st_size, entry.path))
            elif entry.name.endswith(_UNFINISHED) and status.st_mtime < abandoned:
                os.unlink(entry)
    room = _limit()
    for _, size, path in sorted(programs, reverse=True):
        room -= size
        if room < 0:
            Path(path).unlink(missing_ok=True)
