import hashlib
import io
import os
import tarfile

import pytest

from nnre_allennlp.common import archive_cache
from nnre_allennlp.common.archive_cache import compute_archive_digest, open_archive
from nnre_allennlp.common.errors import InputError

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the cache needs POSIX ownership")


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv(archive_cache.CACHE_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setattr(archive_cache, "MIN_ARCHIVE_SIZE", 8)
    monkeypatch.setattr(archive_cache, "TIMESTAMP_RESOLUTION", -1)
    return tmp_path / "cache" / "archives"


@pytest.fixture
def archive(tmp_path):
    return write_archive(tmp_path / "model.tar.gz", b"old weights")


def write_archive(path, weights):
    members = {"config.json": b'{"model": {}, "dataset_reader": {}}', "weights.th": weights}
    with tarfile.open(path, "w:gz", compresslevel=0) as tar:
        for name, contents in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            tar.addfile(member, io.BytesIO(contents))
    return path


def read_weights(archive):
    with open_archive(archive) as directory:
        return (directory / "weights.th").read_bytes()


def test_cache_unpacks_and_hashes_once(archive, monkeypatch):
    expected = b"old weights", hashlib.sha256(archive.read_bytes()).hexdigest()
    assert (read_weights(archive), compute_archive_digest(archive)) == expected
    monkeypatch.delattr(archive_cache, "unpack_archive")
    monkeypatch.delattr(hashlib, "file_digest")
    assert (read_weights(archive), compute_archive_digest(archive)) == expected


def test_cache_follows_rewritten_archive(archive):
    read_weights(archive)
    compute_archive_digest(archive)
    status = archive.stat()
    write_archive(archive, b"new weights")
    os.utime(archive, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert read_weights(archive) == b"new weights"
    assert compute_archive_digest(archive) == hashlib.sha256(archive.read_bytes()).hexdigest()


def test_cache_refuses_archive_damaged_later(archive, cache_directory):
    read_weights(archive)
    change_time = archive.stat().st_ctime_ns
    while archive.stat().st_ctime_ns == change_time:  # until the file system's clock advances
        archive.write_bytes(archive.read_bytes().replace(b"old weights", b"odd weights"))
    with pytest.raises(InputError, match="is damaged"):
        read_weights(archive)
    assert len(list(cache_directory.iterdir())) == 1


@pytest.mark.parametrize("damage", [os.unlink, lambda path: path.write_bytes(b"truncated")])
def test_cache_ignores_damaged_entry(damage, archive, cache_directory):
    read_weights(archive)
    damage(next(cache_directory.rglob("weights.th")))
    assert [read_weights(archive) for _ in range(2)] == [b"old weights"] * 2


def test_cache_omits_files_added_during_loading(archive):
    with open_archive(archive) as directory:
        (directory / "added").write_text("a resource that an override names")
    with open_archive(archive) as directory:
        assert not (directory / "added").exists()


def test_cache_evicts_least_recently_used_but_not_open_copy(archive, tmp_path, cache_directory):
    with open_archive(archive) as directory:
        for index in range(archive_cache.MAX_ENTRY_COUNT + 2):
            read_weights(write_archive(tmp_path / f"{index}.tar.gz", b"other"))
        assert (directory / "weights.th").read_bytes() == b"old weights"
    assert len(list(cache_directory.iterdir())) == archive_cache.MAX_ENTRY_COUNT


@pytest.mark.parametrize("reason", ["shared", "foreign", "disabled", "unwritable", "recent"])
def test_cache_is_bypassed(reason, archive, cache_directory, monkeypatch):
    cache_directory.mkdir(mode=0o700, parents=True)
    match reason:
        case "shared":
            cache_directory.chmod(0o777)
        case "foreign":
            monkeypatch.setattr(os, "getuid", lambda: cache_directory.stat().st_uid + 1)
        case "disabled":
            monkeypatch.setenv(archive_cache.CACHE_VARIABLE, "")
        case "unwritable":
            monkeypatch.setenv(archive_cache.CACHE_VARIABLE, str(archive))
        case "recent":
            monkeypatch.setattr(archive_cache, "TIMESTAMP_RESOLUTION", 3600)
    assert read_weights(archive) == b"old weights"
    assert not any(cache_directory.iterdir())
