"""perceptron.jsonnet through AllenNLP's commands."""

import json
import shutil
from dataclasses import asdict

import pytest
from allennlp.common.checks import ConfigurationError

from nnre_allennlp.common.errors import InputError
from nnre_allennlp.evaluation.scores import Scores
from nnre_allennlp.formats import ReadOptions, read_documents, write_documents
from nnre_allennlp.perceptron.settings import Settings
from tests.support.documents import parse_markup
from tests.support.given_entities import assert_reproduces_relations
from tests.support.small_models import (
    CONFIG,
    FIXTURES,
    load_predictor,
    read_final_metrics,
    read_records,
    read_sample_records,
    run_allennlp,
    write_records,
)

TEST = FIXTURES / "test.jsonl"


def train(run, corpus, dev=None, **settings):
    """Settings are dotted keys, with __ for the dot."""
    selected = {"model.hash_bits": 16, "trainer.num_epochs": 8}
    selected |= {"train_data_path": corpus, "validation_data_path": dev}
    selected |= {key.replace("__", "."): value for key, value in settings.items()}
    config = CONFIG.with_name("perceptron.jsonnet")
    run_allennlp("train", config, "-s", run, "-o", json.dumps(selected, default=str))
    return run / "model.tar.gz"


def compute_scores(archive, documents):
    model = load_predictor(archive)._model
    pairs = zip(documents, model.extract(documents), strict=True)
    return Scores.of(pairs, model.layout.labels.symmetric).metrics()


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    run = tmp_path_factory.mktemp("perceptron")
    return train(run, FIXTURES / "train.jsonl", FIXTURES / "dev.jsonl")


def test_perceptron_reproduces_relations_of_given_entities(archive):
    assert_reproduces_relations(load_predictor(archive)._model, list(read_documents(TEST)))


@pytest.fixture
def corpus(tmp_path):
    return write_records(tmp_path / "train.jsonl", read_sample_records())


def test_perceptron_fits_fixtures_and_archives_best_epoch(archive, tmp_path):
    run_allennlp(
        "evaluate", archive, FIXTURES / "dev.jsonl", "--output-file", tmp_path / "metrics.json"
    )
    on_dev, in_training = read_final_metrics(tmp_path), read_final_metrics(archive.parent)
    assert on_dev == {name: in_training[f"best_validation_{name}"] for name in on_dev}
    on_test = compute_scores(archive, list(read_documents(TEST)))
    assert on_test["entity_f1"] > 0.7 and on_test["relation_f1"] > 0.5


def test_perceptron_scores_are_calibrated(archive):
    dev = list(read_documents(FIXTURES / "dev.jsonl"))
    scores = [
        entity.score
        for actual in load_predictor(archive)._model.extract(dev)
        for entity in actual.entities
    ]
    precision = read_final_metrics(archive.parent)["best_validation_entity_precision"]
    assert sum(scores) / len(scores) == pytest.approx(precision, abs=0.02)


def test_perceptron_is_invariant_to_batch_and_gold(archive):
    predictor = load_predictor(archive)
    records = read_records(TEST)[:20] + [{"text": text} for text in ("", " ", ".", "Ada " * 700)]
    bare = [{k: v for k, v in r.items() if k not in ("entities", "relations")} for r in records]
    assert predictor.predict_batch_json(records) == list(map(predictor.predict_json, bare))


def test_perceptron_archive_contains_sources(spacy_pipeline, parser_archive, corpus, tmp_path):
    outside = tmp_path / "outside"
    pipeline = shutil.copytree(spacy_pipeline, outside / "pipeline")
    (outside / "verbs.txt").write_text("joined\nworks for\n")
    sources = {"pipeline": pipeline, "lexicons": [outside / "verbs.txt"]}
    sources["syntax"] = shutil.copy(parser_archive, outside)
    run, dev = tmp_path / "run", FIXTURES / "dev.jsonl"
    moved = shutil.move(
        train(run, corpus, dev, model__sources=sources, model__second_order=True),
        tmp_path / "moved.tar.gz",
    )
    expected = read_final_metrics(run)
    shutil.rmtree(outside)
    shutil.rmtree(run)

    actual = compute_scores(moved, list(read_documents(dev)))
    assert actual == {name: expected[f"best_validation_{name}"] for name in actual}
    assert "error" not in load_predictor(moved).predict_json({"tokens": ["Ada", "\u200b", "left"]})
    with pytest.raises(InputError, match=r"cannot run with \['syntax', 'pipeline'\]"):
        load_predictor(moved, **{"model.sources.lexicons": []})


def test_perceptron_learns_ace_mention_types(tmp_path):
    directory, labels = FIXTURES / "formats" / "ace", {"ace_entity_label": "subtype"}
    archive = train(
        tmp_path, directory, dataset_reader__ace_entity_label="subtype", trainer__num_epochs=30
    )
    [document] = read_documents(directory, ReadOptions(**labels))
    actual = load_predictor(archive).predict(document.text)["entities"]
    assert [(entity["text"], entity["label"], entity["mention_type"]) for entity in actual] == [
        ("Ada Okoro", "PER.Individual", "NAM"),
        ("Holt &amp; Vane", "ORG.Commercial", "NAM"),
        ("She", "PER.Individual", "PRO"),
        ("bakery", "ORG.Commercial", "NOM"),
    ]


@pytest.mark.parametrize("has_relations", [True, False])
def test_perceptron_fits_nested_and_symmetric_annotations(has_relations, tmp_path):
    documents = [
        parse_markup("[Bank of [Oslo|Place]|Firm] hired [Ada|Person].", (1, "in", 0), (2, "at", 1)),
        parse_markup("[Bo|Person] met [Cy|Person]. [He|Person] left.", (1, "met", 0), (2, "is", 0)),
    ]
    for document in documents:
        document.relations *= has_relations
    write_documents(documents, corpus := tmp_path / "train.jsonl", "records")
    settings = {"dataset_reader__symmetric": ["met"] * has_relations, "trainer__num_epochs": 30}
    scores = compute_scores(train(tmp_path / "run", corpus, **settings), documents)
    assert (scores["entity_f1"], scores["relation_f1"]) == (1, has_relations)


def test_perceptron_logs_unlearnable_labels(tmp_path):
    documents = [
        parse_markup("[[Oslo|Place]|Team] won."),
        parse_markup(
            "[Ada|Person] runs [Ford|Firm].", (0, "at", 1), (0, "leads", 1), (1, "pays", 0)
        ),
    ]
    write_documents(documents, corpus := tmp_path / "train.jsonl", "records")
    log = (train(tmp_path / "run", corpus).parent / "out.log").read_text()
    assert "omits 1 of train's entities and at least 2 of its relations" in log


def test_perceptron_is_deterministic_per_seed(corpus, tmp_path):
    def weights(name, seed):
        system = load_predictor(train(tmp_path / name, corpus, numpy_seed=seed))._model.system
        return [table.values.tobytes() for table in system.get_weights().values()]

    assert weights("a", 1) == weights("b", 1) != weights("c", 2)


def test_perceptron_rejects_overrides_that_change_features(archive):
    assert load_predictor(archive, **{"model.architecture": "pipeline"}).predict_json(
        read_sample_records()[0]
    )["relations"]
    for change in (
        {"model.second_order": True},
        {"model.architecture": "constraints"},
        {"model.features": "slides"},
    ):
        with pytest.raises(InputError, match="Train again"):
            load_predictor(archive, **change)


def test_perceptron_archive_retains_settings(archive, monkeypatch):
    records = read_sample_records()
    expected = load_predictor(archive).predict_batch_json(records)
    defaults = asdict(Settings(softmax_scale=1.0))
    monkeypatch.setattr(Settings.__init__, "__defaults__", tuple(defaults.values()))
    assert Settings().softmax_scale == 1
    assert load_predictor(archive).predict_batch_json(records) == expected
    assert (
        load_predictor(archive, **{"model.softmax_scale": 1}).predict_batch_json(records)
        != expected
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model__beam": 3}, "no setting beam"),
        ({"trainer__num_epochs": 0}, "num_epochs must be .* got 0"),
        ({"trainer__positive_margin": -1}, "positive_margin must be .* got -1"),
        ({"trainer__tagger_margin": -1}, "tagger_margin must be .* got -1"),
        ({"trainer__ensemble_size": 0}, "ensemble_size must be .* got 0"),
        ({"trainer__dynamic_margins": "no"}, "dynamic_margins must be .* got 'no'"),
    ],
)
def test_perceptron_rejects_invalid_setting(settings, message, corpus, tmp_path):
    with pytest.raises((InputError, ConfigurationError), match=message):
        train(tmp_path / "run", corpus, **settings)
