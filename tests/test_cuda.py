"""Each network trains on a GPU, and predicts there what it predicts on a CPU."""

import json

import pytest
import torch

import nnre_allennlp
from nnre_allennlp.modules.scorers.tagger import Tagger
from nnre_allennlp.nn.table_filling.constraints import LabelConstraints
from nnre_allennlp.nn.table_filling.search import run_beam_search
from nnre_allennlp.nn.table_filling.steps import Steps
from nnre_allennlp.nn.table_filling.tables import Tables
from tests.support.small_models import (
    CONFIG,
    FIXTURES,
    ROOT,
    SMALL_MODEL_OVERRIDES,
    read_final_metrics,
    read_records,
    run_allennlp,
    write_records,
)
from tests.support.table_oracle import NULL, Scheme
from tests.support.table_problems import get_labels

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

ON_GPU = {"trainer.cuda_device": 0, "model.mixed_precision": True, "model.adversarial_norm": 0.1}
RECORDS = read_records(FIXTURES / "tangled.jsonl")[:4]


@pytest.fixture(params=["lstm", "stacked parser", "spacy", "transformer", "ensemble"])
def recipe(request, encoders, parser_archive, spacy_pipeline):
    if request.param == "transformer":
        return "transformer", {
            "model.embedder.source": encoders["roberta"],
            "model.embedder.precision": "float32",
            "trainer.optimizer": {"type": "adamw", "lr": 0.01},
        }
    settings = SMALL_MODEL_OVERRIDES | {
        "model.scheduled_sampling": 0.1,
        "include_in_archive": ["syntax", "vectors"],
    }
    if request.param == "stacked parser":
        source = {"type": "parser", "archive": parser_archive, "trainable": True}
        settings["model.syntax"] = {"source": source, "encoder": {"hidden_dim": 8}}
    elif request.param == "spacy":
        settings["model.syntax"] = {"source": spacy_pipeline, "encoder": {"hidden_dim": 8}}
        settings["model.embedder.vectors"] = {"source": spacy_pipeline}
    elif request.param == "ensemble":
        settings["model.type"] = "ensemble"
    return "lstm", settings


def test_cuda_model_trains_and_matches_cpu(recipe, tmp_path):
    name, settings = recipe
    corpus, run = write_records(tmp_path / "train.jsonl", RECORDS), tmp_path / "run"
    paths = {"train_data_path": corpus, "validation_data_path": corpus}
    schedule = {"trainer.num_epochs": 40, "trainer.stages": {"local": 3, "global": 1}}
    overrides = json.dumps(settings | ON_GPU | paths | schedule, default=str)
    run_allennlp("train", CONFIG.with_name(f"{name}.jsonnet"), "-s", run, "-o", overrides)
    assert read_final_metrics(run)["best_validation_relation_f1"] > 0.3

    def triples(cuda_device):
        model = nnre_allennlp.load(run / "model.tar.gz", cuda_device=cuda_device)
        actual = list(model.pipe(record["text"] for record in RECORDS))
        return [
            [(e.start, e.end, e.label) for e in d.entities]
            + [(r.head, r.tail, r.label) for r in d.relations]
            for d in actual
        ]

    assert triples(0) == triples(-1)
    run_allennlp("evaluate", run / "model.tar.gz", corpus, "--cuda-device", 0)


@pytest.mark.parametrize("diagonals", [1, 2])
@torch.no_grad()
def test_cuda_beam_search_does_not_synchronize_and_matches_cpu(diagonals):
    torch.manual_seed(0)
    constraints = LabelConstraints(get_labels(Scheme(("A", "B"), (NULL,), diagonals=diagonals)))
    tagger, states = Tagger(6, constraints), torch.randn(3, 7, 6)

    def build_tables(device):
        steps = Steps(torch.tensor([4, 7, 1], device=device), diagonals)
        scorer = tagger.to(device)(states.to(device), steps)
        return Tables(constraints.to(device), steps, scorer, cell_scorer=None)

    *_, expected = run_beam_search(build_tables("cpu"), beam_size=3)
    tables = build_tables("cuda")
    torch.cuda.set_sync_debug_mode("error")
    try:
        *_, actual = run_beam_search(tables, beam_size=3)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    torch.testing.assert_close(actual.scores.cpu(), expected.scores, atol=1e-2, rtol=0)


def test_cuda_parser_trains(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    overrides = json.dumps({"trainer.cuda_device": 0, "trainer.num_epochs": 3})
    run_allennlp("train", CONFIG.with_name("parser.jsonnet"), "-s", tmp_path, "-o", overrides)
    first = json.loads((tmp_path / "metrics_epoch_0.json").read_text())
    assert read_final_metrics(tmp_path)["training_loss"] < first["training_loss"]
