"""Reads and rewrites the members of a model archive."""

import io
import json
import tarfile

from allennlp.common.params import with_overrides


def read_members(archive):
    with tarfile.open(archive) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar if member.isfile()}


def copy_archive(archive, output_path, overrides=None, members=None):
    """Copy `archive` with config `overrides` and replaced `members`. None removes a member."""
    original = read_members(archive)
    config = with_overrides(json.loads(original["config.json"]), overrides or {})
    edited = original | {"config.json": json.dumps(config).encode()} | (members or {})
    with tarfile.open(output_path, "w:gz", compresslevel=1) as tar:
        for name, contents in edited.items():
            if contents is not None:
                member = tarfile.TarInfo(name)
                member.size = len(contents)
                tar.addfile(member, io.BytesIO(contents))
    return output_path
