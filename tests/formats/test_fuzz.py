"""Damaged files give sound documents or an InputError, and nothing else."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats import ReadOptions, read_documents, write_documents
from nnre_allennlp.formats.records import from_record, to_record

QUICK_SETTINGS = settings(max_examples=80, derandomize=True, deadline=None, database=None)

FRAGMENTS = [*'\t\n\r ;:/<>"&-*0²٣\0🚀', "", "9" * 5000, "T1", "R1", "E1-1", "<!--", "\r\n"]
insertions = st.sampled_from([fragment.encode() for fragment in FRAGMENTS]) | st.binary(max_size=3)
edits = st.lists(
    st.tuples(st.integers(0, 3000), st.integers(0, 6), insertions), min_size=1, max_size=3
)
UNUSUAL_VALUES = [None, True, -1, 1.5, 10**30, "", "x", [], [[]], [None], {}, [{}], float("nan")]


def check(path):
    """Return whether `path` was readable. Only reading may raise InputError."""
    try:
        documents = list(read_documents(path, ReadOptions(skip_invalid=True)))
    except InputError:
        return False
    for document in documents:
        assert from_record(to_record(document)).entities == document.entities
        assert len(list(document.triples())) == len(document.relations)
    return bool(documents)


@pytest.mark.parametrize(
    "name", ["brat/a1.ann", "brat/a1.txt", "ace/NEWS_1.apf.xml", "ace/NEWS_1.sgm", "columns.corp"]
)
def test_readers_validate_damaged_bytes(samples, tmp_path, name):
    path = shutil.copytree(samples, tmp_path / "samples") / name

    outcomes = []

    @QUICK_SETTINGS
    @given(edits)
    def damage(changes):
        content = bytearray((samples / name).read_bytes())
        for position, length, insertion in changes:
            start = position % len(content)
            content[start : start + length] = insertion
        path.write_bytes(content)
        outcomes.append(check(path))

    damage()
    assert any(outcomes)


def replace_each_value(value, unusual):
    yield unusual
    if isinstance(value, dict):
        for key, child in value.items():
            yield from ({**value, key: new} for new in replace_each_value(child, unusual))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            for new in replace_each_value(child, unusual):
                yield [*value[:index], new, *value[index + 1 :]]


@pytest.mark.parametrize(
    "name",
    [
        "records.jsonl",
        "spert.json",
        "dygie.json",
        "label-studio.json",
        "prodigy.jsonl",
        "doccano.jsonl",
    ],
)
def test_readers_validate_any_json_value(samples, write, tmp_path, name):
    content = json.loads((samples / name).read_text())
    item = content[0] if isinstance(content, list) else content
    damaged = [new for unusual in UNUSUAL_VALUES for new in replace_each_value(item, unusual)]
    # Prodigy would take equal hashes for answers to one task.
    lines = [{**new, "_input_hash": n} for n, new in enumerate(damaged) if isinstance(new, dict)]
    options = ReadOptions(format=name.partition(".")[0], skip_invalid=True)
    documents = list(read_documents(write(name, lines), options))
    assert documents
    write_documents(documents, tmp_path / "out.jsonl")
    assert len(list(read_documents(tmp_path / "out.jsonl"))) == len(documents)
