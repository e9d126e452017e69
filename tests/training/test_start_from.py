"""Warm starts. Before the first step, the old labels must score as they did."""

import json
import shutil
from itertools import product

import numpy as np
import pytest
import torch
from allennlp.common.checks import ConfigurationError
from torch.testing import assert_close

from nnre_allennlp.cli import main as nnre
from nnre_allennlp.common.archives import unpack_archive
from nnre_allennlp.common.document import Document
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.formats import read_documents
from nnre_allennlp.nn.table_filling.gold import GoldTables
from nnre_allennlp.perceptron.extractor import Pairs
from nnre_allennlp.perceptron.features import extract_mention_features
from nnre_allennlp.perceptron.training_loop import TrainingLoop
from tests.support.small_models import (
    CONFIG,
    SMALL_MODEL_OVERRIDES,
    load_predictor,
    read_sample_records,
    run_allennlp,
    write_records,
)

OLD_RECORDS = read_sample_records(3)


def build_boat_record(name, is_nested=False):
    """Its new labels sort before the old ones, so every old label's index changes."""
    text = f"{name} sailed the Argo."
    entities = [
        {"start": 0, "end": len(name), "label": "Person"},
        {"start": len(text) - 5, "end": len(text) - 1, "label": "Boat"},
    ]
    if is_nested:
        entities.append({"start": len(text) - 9, "end": len(text) - 1, "label": "Boat"})
    return {
        "text": text,
        "entities": entities,
        "relations": [{"head": 0, "tail": 1, "label": "aboard"}],
    }


def train_recipe(directory, config, records, settings):
    directory.mkdir(exist_ok=True)
    corpus = write_records(directory / "train.jsonl", records)
    settings = {"train_data_path": corpus, "validation_data_path": corpus} | settings
    config = CONFIG.with_name(f"{config}.jsonnet")
    run_allennlp("train", config, "-s", directory / "run", "-o", json.dumps(settings, default=str))
    return directory / "run" / "model.tar.gz"


@torch.no_grad()
def compute_scores_by_name(model, annotated):
    """Of each tag at each word of the first diagonal, and of each label in each cell."""
    labels, split = model.layout.labels, model.layout.split_document(annotated)
    tables = model.score_passages(split.passages, model._build_steps(split.passages))
    tags = GoldTables(split.build_gold_annotations(), labels, tables.steps).tags
    tag_scores, label_states = tables.score_all(tags)
    cell_scores = tables.score_cells(
        tables.find_candidate_cells(tags, torch.tensor([True])), label_states
    )
    length = len(split.passages[0].words)
    scores = {"O": tag_scores[0, :length, 0]}
    for label, position in product(labels.entities, range(4)):
        scores[label, position] = tag_scores[0, :length, labels.get_tag(position, label)]
    return scores | dict(zip(labels.cells, cell_scores.T, strict=True))


@pytest.mark.parametrize(
    ("config", "old_type", "new_type", "is_nested_before"),
    [
        ("paper", "table_filling", "table_filling", False),
        ("lstm", "table_filling", "table_filling", True),
        ("lstm", "ensemble", "ensemble", False),
        ("transformer", "table_filling", "table_filling", True),
        ("transformer", "table_filling", "ensemble", False),
    ],
)
def test_start_from_preserves_table_scores_without_original_sources(
    config, old_type, new_type, is_nested_before, parser_archive, encoders, tmp_path
):
    sources = tmp_path / "sources"
    shutil.copytree(encoders["roberta"], sources / "encoder")
    (sources / "glove.txt").write_text("works 1 -2 0.5\nsailed 0 3 1\n")
    settings = {
        "lstm": SMALL_MODEL_OVERRIDES,
        "paper": SMALL_MODEL_OVERRIDES
        | {
            "model.syntax.source": shutil.copy(parser_archive, sources),
            "model.syntax.encoder.hidden_dim": 8,
            "model.embedder.vectors.source": sources / "glove.txt",
        },
        "transformer": {
            "model.embedder.source": sources / "encoder",
            "model.embedder.precision": "float32",
            "model.mixed_precision": False,
            "trainer.optimizer.parameter_groups": None,
        },
    }[config] | {"model.type": old_type, "trainer.num_epochs": 2, "dataset_reader.schema": False}
    if is_nested_before:
        settings["dataset_reader.diagonals"] = 2
    old_archive = train_recipe(tmp_path / "old", config, OLD_RECORDS, settings)
    old = load_predictor(old_archive)._model
    shutil.rmtree(sources)

    settings |= {"data_loader.start_from": old_archive, "trainer.optimizer.lr": 0}
    settings["model.type"] = new_type
    records = [build_boat_record("Žofia Hale", is_nested=True)]
    new_archive = train_recipe(
        tmp_path / "new", config, records, settings | {"trainer.num_epochs": 1}
    )
    new_archive = shutil.move(new_archive, tmp_path)
    for directory in "old", "new":
        shutil.rmtree(tmp_path / directory)
    new = load_predictor(new_archive)._model

    assert set(new.layout.labels.entities) == {"Boat", "Person", *old.layout.labels.entities}
    assert new.layout.labels.relations == {"aboard", *old.layout.labels.relations}
    assert new.layout.labels.diagonals == 2
    record = OLD_RECORDS[0] | {"text": OLD_RECORDS[0]["text"][:-1] + " and Žofia sailed."}
    (document,) = read_documents(write_records(tmp_path / "text.jsonl", [record]))
    before, after = compute_scores_by_name(old, document), compute_scores_by_name(new, document)
    assert_close({name: after[name] for name in before}, before)


def test_start_from_preserves_perceptron_weights(tmp_path, monkeypatch):
    settings = {"model.hash_bits": 18, "model.second_order": True, "trainer.num_epochs": 3}
    old_archive = train_recipe(tmp_path / "old", "perceptron", read_sample_records(30), settings)
    monkeypatch.setattr(TrainingLoop, "run_epoch", lambda self: None)
    settings["data_loader.start_from"] = old_archive
    new_archive = train_recipe(tmp_path / "new", "perceptron", [build_boat_record("Ada")], settings)
    old, new = load_predictor(old_archive)._model, load_predictor(new_archive)._model

    text = old.analyze(
        [
            old.layout.split_document(Document(r["text"])).passages[0]
            for r in read_sample_records(30)
        ]
    )
    spans, _ = old.system.detect_mentions(text)
    entities = old.system.build_beam(old.system.classifier(extract_mention_features(text, spans)))
    sparse_features = extract_mention_features(text, spans)
    assert new.system.labels.entities == (*old.system.labels.entities, "Boat")
    assert np.array_equal(
        new.system.classifier(sparse_features)[:, :-1], old.system.classifier(sparse_features)
    )
    old_tags, new_tags = (
        m.system.taggers[0](m.system.extract_word_features(text), text.bounds) for m in (old, new)
    )
    assert old_tags.any() and np.array_equal(new_tags, old_tags)
    count = len(old.system.directed_labels)
    assert new.system.directed_labels[:count] == old.system.directed_labels
    pairs = old.system.extract_pair_features(text, spans, entities, Pairs.from_spans(spans))
    before, after = old.system.relation_detector(pairs), new.system.relation_detector(pairs)
    assert before.any() and np.array_equal(after[:, :count], before)


def test_start_from_applies_archived_label_renames(tmp_path):
    reader = {"format": "records", "rename_entities": {"Person": "Human"}}
    settings = {"model.hash_bits": 16} | {f"dataset_reader.{k}": v for k, v in reader.items()}
    archive = str(train_recipe(tmp_path / "old", "perceptron", OLD_RECORDS, settings))
    corpus, config = str(tmp_path / "new.json"), str(tmp_path / "on.jsonnet")
    records = write_records(
        tmp_path / "new.jsonl", map(build_boat_record, ["Ada", "Omar", "Mei Lin"])
    )
    assert nnre(["convert", str(records), "-o", corpus, "--to", "spert"]) == 0
    assert nnre(["init", corpus, corpus, "--start-from", archive, "-o", config]) == 0
    run_allennlp("train", config, "-s", tmp_path / "run")
    model = load_predictor(tmp_path / "run" / "model.tar.gz")._model
    (predicted,) = model.extract([Document("Omar sailed the Argo.")])
    assert [entity.label for entity in predicted.entities] == ["Human", "Boat"]
    assert list(predicted.triples()) == [("Omar", "aboard", "Argo")]


def test_start_from_learns_new_labels_and_retains_old_ones(extractor_archive, tmp_path, capsys):
    names = ["Ada Okoro", "Omar Haddad", "Mei Lin", "Ivan"]
    corpus = str(
        write_records(tmp_path / "new.jsonl", [*map(build_boat_record, names), *OLD_RECORDS])
    )
    archive, config = shutil.copy(extractor_archive, tmp_path), tmp_path / "on.jsonnet"
    assert nnre(["init", corpus, corpus, "--start-from", archive, "-o", str(config)]) == 0
    stderr = capsys.readouterr().err
    assert "gains 1 entity label: Boat" in stderr and "gains 1 relation label: aboard" in stderr
    assert "relation labels of the model" in stderr

    settings = '{"data_loader.batch_size": 2, "trainer.optimizer.lr": 0.005}'
    command = ["train", config, "-s", tmp_path / "run", "-o", settings]
    run_allennlp(*command)
    (tmp_path / "model.tar.gz").unlink()
    run_allennlp(*command, "--recover")
    model = load_predictor(tmp_path / "run" / "model.tar.gz")._model
    new, old = model.extract(
        [Document("Mei Lin sailed the Argo."), Document(OLD_RECORDS[0]["text"])]
    )
    assert [relation.label for relation in new.relations] == ["aboard"]
    assert [r.label for r in old.relations] == [r["label"] for r in OLD_RECORDS[0]["relations"]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model.encoder.hidden_dim": 20}, r"has the shape .*\n.*nnre init TRAIN --start-from"),
        ({"model.embedder.character_dim": 0}, "only one of them has the weights .*characters"),
        ({"data_loader.start_from": "absent.tar.gz"}, r"absent\.tar\.gz is not a file"),
        ({"trainer": {"optimizer": "adam"}}, 'start_from needs the trainer "staged"'),
    ],
)
def test_start_from_rejects_mismatched_config(settings, message, extractor_archive, tmp_path):
    sizes = {key: value for key, value in SMALL_MODEL_OVERRIDES.items() if key.startswith("model")}
    with pytest.raises((InputError, ConfigurationError), match=message):
        train_recipe(
            tmp_path,
            "lstm",
            OLD_RECORDS,
            sizes | {"data_loader.start_from": extractor_archive} | settings,
        )


def test_start_from_rejects_parser_archive(parser_archive, tmp_path, capsys):
    corpus, config = (
        str(write_records(tmp_path / "train.jsonl", OLD_RECORDS)),
        str(tmp_path / "c.jsonnet"),
    )
    assert nnre(["init", corpus, corpus, "--start-from", str(parser_archive), "-o", config]) == 1
    assert "contains no model of entities and relations" in capsys.readouterr().err


def test_start_from_omits_archived_devices(extractor_archive, tmp_path):
    unpack_archive(extractor_archive, tmp_path / "old")
    old_config = tmp_path / "old" / "config.json"
    devices = {"distributed": {"cuda_devices": [0, 1]}}
    old_config.write_text(json.dumps(json.loads(old_config.read_text()) | devices))
    archive = shutil.make_archive(str(tmp_path / "model"), "gztar", tmp_path / "old")
    corpus, config = (
        str(write_records(tmp_path / "train.jsonl", OLD_RECORDS)),
        tmp_path / "on.jsonnet",
    )
    assert nnre(["init", corpus, corpus, "--start-from", archive, "-o", str(config)]) == 0
    assert "cuda_devices" not in config.read_text()
