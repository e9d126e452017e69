"""Builds archives from fixtures/archives/, which stores members as text and weights as shapes."""

import base64
import io
import json
import tarfile
import zlib

import h5py
import numpy as np
import torch

from tests.support.small_models import FIXTURES

ARCHIVE_FIXTURES = FIXTURES / "archives"
SENTENCES = [("Ada", "Okoro", "works", "for", "Northwind", "."), ("Omar", "left", "Oslo", "!")]


def read_archive_fixture(name):
    return json.loads((ARCHIVE_FIXTURES / f"{name}.json").read_text())


def write_archive(members, path):
    with tarfile.open(path, "w:gz") as archive:
        for name, member in members.items():
            contents, info = _encode_member(name, member), tarfile.TarInfo(name)
            info.size = len(contents)
            archive.addfile(info, io.BytesIO(contents))
    return path


def write_dump(path):
    """Write a syntax dump of SENTENCES in format version 1. See docs/syntax.md."""
    word_count = sum(map(len, SENTENCES))
    with h5py.File(path, "w") as dump:
        dump.attrs.update(format_version=1, parser="seeded", width=4, tag_count=3)
        dump["sentences"] = [json.dumps(words) for words in SENTENCES]
        dump["states"] = _build_array("states", "float32", shape=(word_count, 4))
        dump["tags"] = _build_array("tags", "int32", count=word_count) % 3


def _encode_member(name, member):
    if isinstance(member, str):
        return member.encode()
    if "zlib" in member:
        return zlib.decompress(base64.b64decode(member["zlib"]))
    file = io.BytesIO()
    if name.endswith(".npz"):
        np.savez(file, **{key: _build_array(key, **array) for key, array in member.items()})
    else:
        torch.save(_build_state("", member), file)
    return file.getvalue()


def _build_state(name, value):
    if isinstance(value, list):
        return [_build_state(name, item) for item in value]
    if not isinstance(value, dict):
        return value
    if "dtype" in value:
        return torch.from_numpy(_build_array(name, **value))
    return {key: _build_state(name + key, item) for key, item in value.items()}


def _build_array(name, dtype, shape=None, count=None, values=None):
    """Return `values`, `range(count)`, or random weights of `shape` seeded by `name`."""
    if count is not None:
        values = np.arange(count)
    elif values is None:
        # Unlike numpy's other generators, RandomState never changes its stream.
        bound = 127 if dtype == "int8" else 1
        values = np.random.RandomState(zlib.crc32(name.encode())).uniform(-bound, bound, shape)
    return np.asarray(values, dtype)
