import json

import pytest

from nnre_allennlp.cli import main
from tests.support.evaluation_files import (
    ENTITIES,
    IN_OSLO,
    MET,
    MET_BACKWARDS,
    SLOW_PACKAGES,
    TEXT,
    list_imported_packages,
    record,
    write,
)


@pytest.fixture
def score(tmp_path, capsys):
    """Runs the command on two lists of records, for its status, output and messages."""

    def run(gold, predicted, *flags):
        paths = write(tmp_path / "gold.jsonl", *gold), write(tmp_path / "found.jsonl", *predicted)
        return main(["score", *paths, *flags]), *capsys.readouterr()

    return run


def test_score_reports_labels_lengths_and_distances(score):
    status, output, _ = score([record(MET, IN_OSLO)] * 2, [record(MET), record(MET, IN_OSLO)])
    rows = [" ".join(line.split()) for line in output.splitlines()]
    assert status == 0
    assert "relations 100.0 75.0 85.7 4 3" in rows
    assert "1-10 50.0 2" in rows
    assert "3-5 100.0 50.0 66.7 2 1" in rows


def test_score_json_has_metrics_and_counts(score):
    result = json.loads(score([record(MET, IN_OSLO)], [record(MET)], "--json")[1])
    assert (result["entity_f1"], result["relation_recall"], result["relation_f1/met"]) == (
        1,
        0.5,
        1,
    )
    assert result["entities"]["Person"]["gold"] == 2
    assert result["sentence_accuracy_by_length"]["1-10"]["accuracy"] == 0
    assert result["relation_f1_by_distance"]["1-2"]["f1"] == 1


@pytest.mark.parametrize(
    ("mark", "flags", "f1"),
    [({}, [], 0), ({}, ["--symmetric", "met"], 1), ({"nnre_symmetric": ["met"]}, [], 1)],
)
def test_score_takes_symmetric_labels_from_flag_or_records(score, mark, flags, f1):
    predicted = [record(MET_BACKWARDS), record(MET_BACKWARDS) | mark]
    assert json.loads(score([record(MET)] * 2, predicted, "--json", *flags)[1])["relation_f1"] == f1


def test_score_counts_symmetric_relation_as_one_miss(score):
    predicted = record() | {"nnre_symmetric": ["met"]}
    result = json.loads(score([record(MET, MET_BACKWARDS)], [predicted], "--json")[1])
    assert result["relations"]["met"]["gold"] == 1


def test_score_reads_dygie_predictions_instead_of_gold(score):
    gold = {"sentences": [["Ada", "met", "Eve"]], "ner": [[[0, 0, "P"], [2, 2, "P"]]]}
    both = gold | {"predicted_ner": [[[0, 0, "P", 3.1, 0.9]]]}
    result = json.loads(score([both], [both], "--json")[1])
    assert (result["entity_precision"], result["entity_recall"]) == (1, 0.5)


def test_score_counts_error_record_as_missed(score):
    predicted = [{"error": "not JSON", "input": "{"}, record(MET)]
    _, output, notes = score([record(MET)] * 2, predicted, "--json")
    assert json.loads(output)["relation_recall"] == 0.5
    assert "found.jsonl: 1 error record scored as empty" in notes


def test_score_covers_only_annotated_levels(score):
    gold = [record(MET), {"text": TEXT, "entities": ENTITIES}, {"text": TEXT}]
    _, output, notes = score(gold, [record(MET)] * 3, "--json")
    result = json.loads(output)
    assert (result["entity_f1"], result["relation_f1"]) == (1, 1)
    assert "1 document not annotated" in notes
    assert "1 document scored for entities only" in notes


def test_score_applies_format_to_gold_and_renames_to_both(score):
    entities = [{"start": 0, "end": 1, "type": "Peop"}]
    gold = {"tokens": TEXT.split(), "entities": entities, "relations": []}
    flags = [
        "--json",
        "--from",
        "spert",
        "--rename-entity",
        "Peop=Person",
        "--drop-entity",
        "Place",
    ]
    result = json.loads(score([gold], [record()], *flags)[1])
    assert (result["entity_precision"], result["entity_recall"]) == (0.5, 1)


@pytest.mark.parametrize(
    ("gold", "predicted", "flags", "message"),
    [
        (record(), record(text=TEXT + "."), [], "found.jsonl, line 1: the text differs"),
        ({"text": TEXT}, record(), [], "gold.jsonl: no document is annotated"),
        (record(), {"text": TEXT}, [], "these are not predictions"),
        (record(MET), record(), ["--symmetric", "Met"], "The labels are: met."),
    ],
)
def test_score_prints_no_scores_on_error(score, gold, predicted, flags, message):
    status, output, errors = score([gold], [predicted], *flags)
    assert (status, output) == (1, "")
    assert message in errors


def test_score_avoids_heavy_imports(tmp_path):
    path = write(tmp_path / "gold.jsonl", record(MET))
    assert not list_imported_packages("score", path, path) & SLOW_PACKAGES


def test_score_detects_swapped_arguments(tmp_path, capsys):
    entity = {"start": 0, "end": 3, "label": "Person"}
    gold = write(tmp_path / "gold.jsonl", {"text": "Ada", "entities": [entity]})
    predicted = write(
        tmp_path / "out.jsonl", {"text": "Ada", "entities": [entity | {"score": 0.9}]}
    )
    assert main(["score", gold, predicted]) == 0
    assert main(["score", predicted, gold]) == 1
    assert "swapped" in capsys.readouterr().err
