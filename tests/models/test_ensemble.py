"""An ensemble of the paper's network, whose scorers have label states, through every stage."""

from copy import deepcopy

import pytest
import torch
from allennlp.models.archival import load_archive

from nnre_allennlp import InputError
from nnre_allennlp.evaluation.scores import Scores
from nnre_allennlp.formats import read_documents
from nnre_allennlp.formats.records import to_record
from nnre_allennlp.nn.table_filling.stages import Stage
from tests.support.small_models import FIXTURES, assert_same_records, read_final_metrics, train

DEV = list(read_documents(FIXTURES / "dev.jsonl"))
ENSEMBLE = {
    "model.type": "ensemble",
    "model.ensemble_size": 2,
    "trainer.num_epochs": 6,
    "trainer.stages": {"entities": 1, "local": 4, "global": 1},
}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    directory = tmp_path_factory.mktemp("ensemble") / "run"
    return train(directory, FIXTURES / "train.jsonl", FIXTURES / "dev.jsonl", ENSEMBLE)


def load_model(archive, **overrides):
    return load_archive(archive, overrides=overrides).model.eval()


def compute_metrics(model):
    return Scores.of(zip(DEV, model.extract(DEV), strict=True)).metrics()


def test_ensemble_archive_reproduces_training_scores(archive):
    scores, run_metrics = compute_metrics(load_model(archive)), read_final_metrics(archive.parent)
    assert scores == {name: run_metrics[f"best_validation_{name}"] for name in scores}
    assert 0 < run_metrics["training_early_update_rate"] < 1


def test_ensemble_trains_distinct_members_that_each_extract(archive):
    first, second = load_model(archive).members
    assert min(compute_metrics(member)["relation_f1"] for member in (first, second)) > 0.15
    assert not any(map(torch.equal, first.parameters(), second.parameters(), strict=True))


def test_ensemble_predictions_depend_on_every_member_equally(archive):
    model = load_model(archive)
    expected = list(map(to_record, model.extract(DEV)))
    first, second = (deepcopy(member.state_dict()) for member in model.members)
    model.members[0].load_state_dict(second)
    model.members[1].load_state_dict(first)
    assert_same_records(list(map(to_record, model.extract(DEV))), expected)


@pytest.mark.parametrize("is_frozen", [False, True])
def test_ensemble_gives_each_member_its_own_gradient(archive, is_frozen):
    model = load_model(archive).train()
    split = model.layout.split_document(DEV[0])
    model.begin_epoch(Stage.LOCAL, 0)
    model.freeze_embedder(is_frozen)
    batch = split.passages, split.build_gold_annotations()
    model.compute_loss(*batch).backward()
    for member in model.members:
        assert all((w.grad is None) == is_frozen for w in member._embedder.parameters())
        weight = member._entity_scorer.output.weight
        [expected] = torch.autograd.grad(member.compute_loss(*batch), weight)
        torch.testing.assert_close(weight.grad, expected)


def test_start_from_ensemble_rejects_single_network(archive, tmp_path):
    with pytest.raises(InputError, match="an ensemble, with ensemble_size 2"):
        train(tmp_path / "run", FIXTURES / "dev.jsonl", None, {"data_loader.start_from": archive})


@pytest.mark.parametrize("beam_size", [1, 5])
def test_ensemble_of_equal_members_predicts_as_one(archive, beam_size):
    model = load_model(archive, **{"model.beam_size": beam_size})
    first, second = model.members
    second.load_state_dict(first.state_dict())
    first._calibrator = model._calibrator
    assert_same_records(*(list(map(to_record, m.extract(DEV))) for m in (model, first)))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("model.ensemble_size", 0, "ensemble_size.*from 1 to 16"),
        ("model.ensemble_size", 10**6, "ensemble_size.*from 1 to 16"),
        ("model.ensemble_size", 1, "ensemble_size.*2, as in training"),
        ("model.beam_sizes", 2, "beam_sizes"),
    ],
)
def test_ensemble_rejects_invalid_setting(archive, key, value, message):
    with pytest.raises(InputError, match=message):
        load_model(archive, **{key: value})
