"""The paper's full model, whose archive contains its parser and its word vectors."""

import shutil

import pytest
import torch

from nnre_allennlp.cli import main
from nnre_allennlp.common.annotations import Annotation
from nnre_allennlp.common.errors import InputError
from nnre_allennlp.data.passages import Passage
from tests.support.archive_fixtures import write_dump
from tests.support.small_models import (
    CONFIG,
    FIXTURES,
    load_predictor,
    read_records,
    read_sample_records,
    train,
    write_records,
)

SOURCES = {
    "parser": "parser.tar.gz",
    "dump and parser": {"type": "dump", "path": "states.h5", "parser": "parser.tar.gz"},
    "stacked parser": {"type": "parser", "archive": "parser.tar.gz", "trainable": True},
    "spacy": "pipeline",
}
TREE_ENCODER = {"type": "tree_lstm", "dependency_dim": 4, "tree_dim": 6, "hidden_dim": 8}


@pytest.mark.parametrize(
    ("kind", "tree_encoder"),
    [
        *((kind, None) for kind in SOURCES),
        *((kind, TREE_ENCODER) for kind in ("dump and parser", "spacy")),
    ],
)
def test_syntax_archive_needs_no_external_files(
    kind, tree_encoder, parser_archive, spacy_pipeline, tmp_path, monkeypatch
):
    here, elsewhere = tmp_path / "here", tmp_path / "elsewhere"
    shutil.copytree(spacy_pipeline, here / "pipeline")
    shutil.copy(parser_archive, here / "parser.tar.gz")
    (here / "glove.txt").write_text("works 1 -2 0.5\nfounded 0 3 1\nrain -1 -1 2\n")
    corpus = write_records(here / "train.jsonl", read_sample_records(2))
    monkeypatch.chdir(here)
    if "dump" in kind:
        assert main(["dump-syntax", "parser.tar.gz", "train.jsonl", "-o", "states.h5"]) == 0
    settings = {
        "model.syntax": {"source": SOURCES[kind], "encoder": {"type": "lstm", "hidden_dim": 8}},
        "model.embedder.vectors": {"source": "pipeline" if kind == "spacy" else "glove.txt"},
        "model.tree_encoder": tree_encoder,
        "model.adversarial_norm": 0.1,
        "model.mixed_precision": True,
        "include_in_archive": ["syntax", "vectors"],
        "trainer.num_epochs": 8,
        "trainer.stages": {"local": 7, "global": 1},
        "trainer.optimizer.lr": 0.02,
    }
    archive = train(here / "run", corpus, settings=settings)
    texts = read_sample_records(2) + read_records(FIXTURES / "unseen.jsonl")
    before = load_predictor(archive).predict_batch_json(texts)
    assert any(record["entities"] for record in before)

    elsewhere.mkdir()
    monkeypatch.chdir(elsewhere)
    shutil.move(archive, elsewhere)
    shutil.rmtree(here)
    assert load_predictor("model.tar.gz").predict_batch_json(texts) == before


@pytest.fixture
def train_recipe(parser_archive, tmp_path):
    (tmp_path / "glove.txt").write_text("works 1 -2 0.5\nfounded 0 3 1\n")
    corpus = write_records(tmp_path / "train.jsonl", read_sample_records(2))
    sources = {
        "model.syntax.source": parser_archive,
        "model.syntax.encoder.hidden_dim": 8,
        "model.embedder.vectors.source": tmp_path / "glove.txt",
    }

    def run(name, settings):
        config = CONFIG.with_name(f"{name}.jsonnet")
        return train(tmp_path / "run", corpus, settings=sources | settings, config=config)

    return run


@pytest.mark.parametrize("name", ["paper", "paper_tuned"])
def test_syntax_receives_word_dropout(name, train_recipe):
    model = load_predictor(train_recipe(name, {"model.word_dropout": 1}))._model.train()
    seen = []
    model._syntax.encoder.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    words = ("Omar", "left", ".")
    model.compute_loss([Passage(0, words, (words,))], [Annotation()])
    assert torch.equal(seen[0], torch.zeros(1, 3, model._syntax.get_state_dim()))


def test_tree_encoder_rejects_source_without_trees(train_recipe, tmp_path):
    write_dump(tmp_path / "states.h5")
    settings = {"model.syntax.source": tmp_path / "states.h5", "model.tree_encoder": TREE_ENCODER}
    with pytest.raises(InputError, match="needs dependency trees"):
        train_recipe("paper", settings)


def test_tree_encoder_requires_syntax_source(tmp_path):
    corpus = write_records(tmp_path / "train.jsonl", read_sample_records(2))
    with pytest.raises(InputError, match=r"set model\.syntax\.source"):
        train(tmp_path / "run", corpus, settings={"model.tree_encoder": TREE_ENCODER})


@pytest.mark.parametrize(
    ("key", "missing", "command"),
    [
        ("model.syntax.source", "runs/none/model.tar.gz", "allennlp train .*parser.jsonnet"),
        ("model.syntax.source", "xx_none_sm", "spacy download xx_none_sm"),
        ("model.embedder.vectors.source", "glove.none.txt", "curl .*glove.6B.zip"),
    ],
)
def test_syntax_missing_source_error_has_command(key, missing, command, train_recipe):
    with pytest.raises(InputError, match=command):
        train_recipe("paper", {key: missing})
