from dataclasses import replace

import pytest

from nnre_allennlp.cli import main
from nnre_allennlp.common.document import AnnotationLevel, Document
from nnre_allennlp.formats import write_documents
from tests.support.documents import build_relation_document, parse_markup

RAINED = parse_markup("It rained.")


@pytest.fixture
def stats(tmp_path, monkeypatch, capsys):
    """Runs the command on lists of documents, for its status and its text with single spaces."""
    monkeypatch.chdir(tmp_path)

    def run(*inputs, flags=()):
        paths = [f"{index}.jsonl" for index in range(len(inputs))]
        for path, documents in zip(paths, inputs, strict=True):
            write_documents(documents, path)
        status = main(["stats", *paths, *flags])
        return status, " ".join("".join(capsys.readouterr()).split())

    return run


def test_stats_prints_counts_and_layout_without_warning(stats):
    assert stats([build_relation_document(), build_relation_document("Bo"), RAINED]) == (
        0,
        "train documents 3 sentences 3 without a relation 1 words 11 passages 3 "
        "entities 4 Person 2 Company 2 relations 2 works_for 2 "
        "entities that fit 100.0% relations that fit 100.0% "
        "Layout: text split into whole words (en), passages of 1 sentence, 1 diagonal, "
        "2 entity labels, 1 relation label, a schema of 1 signature.",
    )


def test_stats_checks_later_inputs_against_first(stats):
    _, text = stats(
        [build_relation_document()],
        [
            build_relation_document(),
            build_relation_document("Bo", label="sued"),
            build_relation_document("Cy"),
        ],
    )
    assert "relations that fit 100.0% 66.6%" in text
    assert "dev: 1 relation lost: the training data lacks the label" in text
    assert "such as 1.jsonl, line 2: 'Bo' and 'Northwind'" in text
    assert "dev has 1 text that train has too" in text
    assert "dev has 1 relation label that train lacks, and a model cannot find: sued." in text
    assert "train has no sentence without a relation" in text


def test_stats_counts_omitted_items(stats):
    unannotated = Document("Later.", annotated=AnnotationLevel.NOTHING)
    entities_only = replace(
        build_relation_document(), relations=[], annotated=AnnotationLevel.ENTITIES
    )
    _, text = stats(
        [
            build_relation_document(),
            build_relation_document(label="No-rel"),
            unannotated,
            entities_only,
        ]
    )
    assert "documents 3" in text
    assert "1 document not annotated" in text
    assert '1 relation omitted: "No-rel" means no relation' in text
    assert "1 document annotated for entities only" in text


def test_stats_applies_layout_options(stats):
    nested = parse_markup("[[Ada|Person] and Sons|Company]")
    _, text = stats([nested], flags=["--diagonals", "1", "--language", "qq"])
    assert "entities that fit 50.0% relations that fit -" in text
    assert "train has no relations" in text
    assert 'no rules for the language "qq"' in text


def test_stats_reads_many_files_as_one_corpus(stats):
    assert "train documents 5 " in stats(*[[build_relation_document()]] * 5)[1]


def test_stats_explains_invalid_input(stats):
    assert stats([RAINED]) == (
        1,
        "0.jsonl has no annotated entities. Provide an export that has some.",
    )
    status, text = stats([build_relation_document()], flags=["--symmetric", "works_fro"])
    assert (status, text[-18:]) == (1, "It has: works_for.")


def test_stats_names_label_variants_and_merge_option(tmp_path, capsys):
    documents = [parse_markup(f"[Ada|{label}] left.") for label in ("Person", "Person", "PERSON")]
    write_documents(documents, tmp_path / "train.jsonl")
    assert main(["stats", str(tmp_path / "train.jsonl")]) == 0
    assert "--rename-entity 'PERSON=Person'" in capsys.readouterr().out
