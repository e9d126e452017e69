import csv
import json
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nnre_allennlp.common.atomic_write import write_atomically
from nnre_allennlp.common.document import Document, Entity, Relation
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats import ReadOptions, read_documents, write_documents

QUICK_SETTINGS = settings(max_examples=40, derandomize=True, deadline=None, database=None)

WORDS = ["Ada", "Zoë", "🚀", "東京", "שלום", "met.", '"(a)"', "=1+1", "x;y", "\\n", "e\u0301", "。"]
SPACES = [" ", " ", "", "\n", "\r\n", "\t", "\n\n", "\u2028"]


@st.composite
def documents(draw, *, one_label_a_span=False, fragments=False):
    """Entities nest, cross, and end inside words. Pairs may have several relations."""
    spaced_words = st.tuples(st.sampled_from(WORDS), st.sampled_from(SPACES))
    text = "".join(
        word + space for word, space in draw(st.lists(spaced_words, min_size=1, max_size=8))
    )
    letters = st.sampled_from([i for i, letter in enumerate(text) if not letter.isspace()])
    spans = st.tuples(letters, letters).map(lambda edges: (min(edges), max(edges) + 1))
    entities = []
    for start, end in draw(st.lists(spans, min_size=1, max_size=5, unique=one_label_a_span)):
        is_split = fragments and text[start + 1 : end - 1].strip() and draw(st.booleans())
        parts = ((start, start + 1), (end - 1, end)) if is_split else ()
        entities.append(Entity(start, end, draw(st.sampled_from(["A", "b/c", "É"])), None, parts))
    arguments = st.integers(0, len(entities) - 1)
    relations = st.builds(Relation, arguments, arguments, st.sampled_from(["A", "per:born"]))
    return Document(text, entities, draw(st.lists(relations, max_size=4)), id="a1")


def round_trip(document, format):
    with tempfile.TemporaryDirectory() as directory:
        write_documents([document], Path(directory, "out"), format)
        return list(read_documents(Path(directory, "out"), ReadOptions(pre_annotations=True)))


def strip_spacing(documents):
    """The text, the entities and the relations, with whitespace neither kept nor counted."""
    text, entities, relations = "", Counter(), Counter()
    for document in documents:
        keys = [
            (
                *(len(text + "".join(document.text[:edge].split())) for edge in (e.start, e.end)),
                e.label,
            )
            for e in document.entities
        ]
        entities.update(keys)
        relations.update((keys[r.head], r.label, keys[r.tail]) for r in document.relations)
        text += "".join(document.text.split())
    return text, entities, relations


@pytest.mark.parametrize("format", ["records", "brat"])
@QUICK_SETTINGS
@given(document=documents(fragments=True))
def test_records_and_brat_round_trip(format, document):
    assert round_trip(document, format) == [document]


@QUICK_SETTINGS
@given(documents())
def test_label_studio_round_trips(document):
    [actual] = round_trip(document, "label-studio")
    assert (actual.id, actual.text, actual.entities) == ("a1", document.text, document.entities)
    assert Counter(actual.relations) == Counter(document.relations)


@pytest.mark.parametrize("format", ["spert", "dygie"])
@QUICK_SETTINGS
@given(data=st.data())
def test_token_formats_round_trip_except_spacing(format, data):
    document = data.draw(documents(one_label_a_span=format == "dygie"))
    actual = round_trip(document, format)
    assert strip_spacing(actual) == strip_spacing([document])
    assert round_trip(actual[0], format) == actual[:1]


@QUICK_SETTINGS
@given(documents())
def test_csv_has_one_row_per_triple_without_formulas(document):
    with tempfile.TemporaryDirectory() as directory:
        write_documents([document], Path(directory, "out.csv"))
        with Path(directory, "out.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
    actual = [(r["head"].lstrip("'"), r["relation"], r["tail"].lstrip("'")) for r in rows]
    assert actual == list(document.triples())
    assert not any(cell.startswith(("=", "+")) for row in rows for cell in row.values())


@pytest.mark.parametrize("format", ["spert", "dygie"])
def test_token_formats_match_samples(read, samples, tmp_path, format):
    sample, output = samples / f"{format}.json", tmp_path / "out.json"
    write_documents(read(sample), output, format)
    assert json.loads(output.read_text()) == json.loads(sample.read_text())


def test_sentence_splitting_preserves_relations(tmp_path):
    entities = [Entity(4, 7, "Person"), Entity(14, 17, "Person")]
    document = Document("Dr. Ada left. She sang. Then (rain).", entities, [Relation(1, 0, "is")])
    write_documents([document], tmp_path / "out", "dygie")
    sentences = json.loads((tmp_path / "out").read_text())["sentences"]
    assert list(map(" ".join, sentences)) == ["Dr . Ada left . She sang .", "Then ( rain ) ."]


def test_write_documents_counts_unsupported_features(tmp_path, report):
    entity = Entity(0, 7, "Body part", 0.9, ((0, 1), (4, 7)))
    write_documents([Document("a b arm", [entity])], tmp_path / "a", "spert", report=report)
    assert report.lines() == [
        "1 score omitted: the format has none",
        "1 discontinuous entity written as one covering span",
    ]


def test_brat_ids_cannot_escape_directory(read, tmp_path):
    ids = [
        "../up",
        str(tmp_path / "abs"),
        "..",
        "",
        "a",
        "A",
        "a",
        "🚀é" * 300,
        "a\0b",
        None,
        ["x"],
    ]
    write_documents([Document(str(n), id=id) for n, id in enumerate(ids)], tmp_path / "out", "brat")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert sorted(int(d.text) for d in read(tmp_path / "out")) == list(range(len(ids)))


def test_brat_rejects_non_empty_directory(write, tmp_path):
    write("a.ann", "precious")
    with pytest.raises(InputError, match="new or empty directory"):
        write_documents([Document("Ada", id="a")], tmp_path, "brat")


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_json_preserves_lone_surrogate(read, tmp_path, name):
    write_documents([Document("cut \ud83d")], tmp_path / name)
    assert read(tmp_path / name) == [Document("cut \ud83d")]


def test_write_atomically_preserves_links_and_permissions(write, tmp_path):
    real, relation = write("real", "old"), tmp_path / "link"
    real.chmod(0o600)
    relation.symlink_to(real)
    with write_atomically(relation) as temporary:
        temporary.write_text("new")
    assert (relation.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )
