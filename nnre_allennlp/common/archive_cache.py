"""A per-user cache of unpacked archives, so that each is verified and hashed only once.

An entry is named after the archive file's identity, which every write to the file changes. It is
a directory with the unpacked `contents`, their `manifest`, and the archive's `sha256`.
"""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from nnre_allennlp.common.archives import resolve_archive_path, unpack_archive
from nnre_allennlp.common.atomic_write import TEMPORARY_PREFIX, write_atomically

CACHE_VARIABLE = "NNRE_CACHE_DIRECTORY"
MAX_ENTRY_COUNT = 4
MIN_ARCHIVE_SIZE = 2**24
"""A smaller archive is unpacked in a few hundredths of a second."""
TIMESTAMP_RESOLUTION = 2.0
"""Seconds, on the coarsest file system. A second write within them may keep the same identity."""
ABANDONED_AGE = 24 * 60 * 60
"""Seconds after which a temporary directory is assumed to be that of a killed process."""


@contextmanager
def open_archive(archive: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary directory with the contents of `archive`, a file or run directory.

    The caller may add files, but must not modify any: they may be hard links into the cache.

    Raises:
        InputError: If `unpack_archive` refuses the archive.
    """
    path = resolve_archive_path(archive)
    linked_copy = None
    with suppress(OSError):  # a read-only or full cache must not prevent loading
        if entry := _find_entry(path):
            linked_copy = _link_entry(path, entry)
    with linked_copy or TemporaryDirectory() as directory:
        if linked_copy is None:
            unpack_archive(path, Path(directory))
        yield Path(directory)


def compute_archive_digest(path: Path) -> str:
    """Return the hexadecimal SHA-256 of the archive file at `path`."""
    entry = None
    with suppress(OSError):
        if entry := _find_entry(path):
            return (entry / "sha256").read_text()
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    with suppress(OSError):
        if entry and entry.is_dir() and entry == _find_entry(path):
            with write_atomically(entry / "sha256") as temporary_path:
                temporary_path.write_text(digest)
    return digest


def _find_entry(path: Path) -> Path | None:
    """Return the entry for the archive at `path`, which may not exist, or None to bypass it."""
    status = path.stat()
    if status.st_size < MIN_ARCHIVE_SIZE or time.time() - status.st_ctime < TIMESTAMP_RESOLUTION:
        return None
    if (cache_directory := _create_cache_directory()) is None:
        return None
    with path.open("rb") as file:
        file.seek(-8, os.SEEK_END)
        checksum = file.read()  # gzip's trailer
    identity = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return cache_directory / hashlib.sha256(repr((identity, checksum)).encode()).hexdigest()


def _create_cache_directory() -> Path | None:
    """Return the cache directory, or None if it is disabled or another user has access to it."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "nnre_allennlp")
    name = os.environ.get(CACHE_VARIABLE, str(user_cache))
    if not name or os.name != "posix":  # elsewhere, neither ownership nor change times are known
        return None
    directory = Path(os.path.expanduser(name), "archives").absolute()  # noqa: PTH111 - never raises
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = directory.lstat()
    return directory if status.st_uid == os.getuid() and not status.st_mode & 0o077 else None


def _link_entry(path: Path, entry: Path) -> TemporaryDirectory[str] | None:
    """Return a directory of hard links to the contents of `entry`, which eviction cannot break."""
    if not entry.exists():
        _create_entry(path, entry)
    os.utime(entry)
    _evict_entries(entry.parent)
    linked_copy = TemporaryDirectory(dir=entry.parent, prefix=TEMPORARY_PREFIX)
    directory = Path(linked_copy.name)
    with suppress(OSError):
        shutil.copytree(entry / "contents", directory, copy_function=os.link, dirs_exist_ok=True)
        os.utime(directory)  # `copytree` copies the entry's time, which would look abandoned
        if _describe_files(directory) == (entry / "manifest").read_bytes():
            return linked_copy
    linked_copy.cleanup()
    shutil.rmtree(entry)
    return None


def _create_entry(path: Path, entry: Path) -> None:
    with TemporaryDirectory(dir=entry.parent, prefix=TEMPORARY_PREFIX) as directory:
        staging_directory = Path(directory, "entry")
        unpack_archive(path, contents := staging_directory / "contents")
        for file_path in filter(Path.is_file, contents.rglob("*")):
            with file_path.open("rb") as file:
                os.fsync(file.fileno())  # otherwise a power failure could leave zeros in it
        (staging_directory / "manifest").write_bytes(_describe_files(contents))
        if entry == _find_entry(path):  # unless the archive was replaced meanwhile
            staging_directory.rename(entry)


def _describe_files(directory: Path) -> bytes:
    """Return the name, size and time of each file, except empty ones, such as AllenNLP's lock."""
    descriptions = [
        (str(path.relative_to(directory)), status.st_size, status.st_mtime_ns)
        for path in directory.rglob("*")
        if path.is_file() and (status := path.stat()).st_size
    ]
    return repr(sorted(descriptions)).encode()


def _evict_entries(cache_directory: Path) -> None:
    """Remove abandoned temporary directories, and all but the most recently used entries."""
    paths_by_age = sorted(
        (time.time() - path.stat().st_mtime, path) for path in cache_directory.iterdir()
    )
    entries = [path for _, path in paths_by_age if re.fullmatch("[0-9a-f]{64}", path.name)]
    abandoned = [
        path
        for age, path in paths_by_age
        if path.name.startswith(TEMPORARY_PREFIX) and age > ABANDONED_AGE
    ]
    for path in entries[MAX_ENTRY_COUNT:] + abandoned:
        shutil.rmtree(path, ignore_errors=True)
