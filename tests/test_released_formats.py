"""Archives from earlier releases must load, predict as they did, and support further training."""

import json
from pathlib import Path

import pytest

import nnre_allennlp
from nnre_allennlp.formats.records import from_record, to_record
from nnre_allennlp.modules.syntax.source import SyntaxSource
from tests.support.archive_fixtures import (
    ARCHIVE_FIXTURES,
    SENTENCES,
    read_archive_fixture,
    write_archive,
    write_dump,
)
from tests.support.small_models import assert_same_records, run_allennlp, write_records

PARSER_NAME = "v1-parser"
EXTRACTOR_NAMES = [
    "v1-bert",
    "v1-default",
    "v1-dump",
    "v1-ensemble",
    "v1-extended-perceptron",
    "v1-lstm",
    "v1-modernbert",
    "v1-paper",
    "v1-perceptron",
    "v1-spacy",
    "v1-spacy-perceptron",
    "v1-stacked",
    "v1-transformer",
    "v1-tree",
    "v2-nested-lstm",
    "v2-nested-perceptron",
    "v2-nested-transformer",
]
NEW_RECORD = {
    "text": "Omar left Oslo!",
    "entities": [
        {"start": 0, "end": 4, "label": "Person"},
        {"start": 10, "end": 14, "label": "City"},
    ],
    "relations": [{"head": 0, "tail": 1, "label": "departed"}],
}


@pytest.fixture(autouse=True)
def enter_directory_with_dump(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dump("states.h5")


def test_archive_fixtures_are_all_listed():
    names = {path.stem for path in ARCHIVE_FIXTURES.glob("*.json")}
    assert names == {PARSER_NAME, *EXTRACTOR_NAMES}


@pytest.mark.parametrize("name", EXTRACTOR_NAMES)
def test_released_extractor_reproduces_predictions(name):
    fixture = read_archive_fixture(name)
    model = nnre_allennlp.load(write_archive(fixture["members"], "model.tar.gz"))
    documents = [from_record({"text": record["text"]}) for record in fixture["predictions"]]
    assert_same_records(list(map(to_record, model.pipe(documents))), fixture["predictions"])


@pytest.mark.parametrize("name", EXTRACTOR_NAMES)
def test_released_extractor_supports_start_from(name):
    members = read_archive_fixture(name)["members"]
    config = json.loads(members["config.json"])
    config["train_data_path"] = str(write_records(Path("new.jsonl"), [NEW_RECORD]))
    config["data_loader"]["start_from"] = write_archive(members, "released.tar.gz")
    Path("config.json").write_text(json.dumps(config))

    run_allennlp("train", "config.json", "-s", "run")

    labels = nnre_allennlp.load("run")._model.layout.labels
    assert set(labels.entities) >= {"Person", "Firm", "Place", "City"}
    assert labels.relations == {"works_for", "left", "departed"}


def test_released_parser_reproduces_states_and_tags():
    import nnre_allennlp.plugin  # noqa: F401

    fixture = read_archive_fixture(PARSER_NAME)
    source = SyntaxSource.from_name(write_archive(fixture["members"], "parser.tar.gz"))
    assert list(source.signature) == fixture["signature"]
    [(states, tags)] = source(SENTENCES[:1])
    assert states.flatten().tolist() == pytest.approx(fixture["states"], abs=1e-4)
    assert tags.tolist() == fixture["tags"]
