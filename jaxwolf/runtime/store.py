"""A private folder of compiled programs, which later processes load in place of compiling."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import jax
from platformdirs import user_cache_path

from jaxwolf.runtime.atomic import atomic_write

MAX_BYTES = 256 * 2**20
CHECKSUM_BYTES = hashlib.sha256().digest_size


def read_entry(name: str) -> bytes | None:
    """None if there is no such entry, or a damaged one, which `write_entry` then replaces."""
    with suppress(OSError):
        if folder := _private_folder():
            content = (folder / name).read_bytes()
            checksum, entry = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
            if checksum == _checksum(name, entry):
                with suppress(OSError):
                    (folder / name).touch()  # the entries unused for longest go first
                return entry
    return None


def write_entry(name: str, entry: bytes) -> None:
    with suppress(OSError):  # a full disk or a read-only home only costs time
        if folder := _private_folder():
            with atomic_write(folder / name) as file:
                file.write(_checksum(name, entry) + entry)
            _trim(folder)


def _checksum(name: str, entry: bytes) -> bytes:
    return hashlib.sha256(name.encode() + entry).digest()


def _private_folder() -> Path | None:
    """Whoever can write a program here can run code, so it must be this user's alone."""
    chosen = jax.config.jax_compilation_cache_dir
    if not jax.config.jax_enable_compilation_cache or "://" in str(chosen):
        return None
    parent = Path(chosen) if chosen else user_cache_path("jaxwolf", appauthor=False)
    folder = parent / "jaxwolf-programs"
    for each in parent, folder:
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = each.stat()
        if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
            return None
    return folder


def _trim(folder: Path) -> None:
    statuses = {path: path.stat() for path in folder.iterdir()}
    total = 0
    for path in sorted(statuses, key=lambda path: -statuses[path].st_mtime_ns):
        total += statuses[path].st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)
