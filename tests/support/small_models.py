"""Trains and runs lstm.jsonnet, at reduced size, through AllenNLP's commands in this process."""

import json
import logging
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "fixtures"
CONFIG = ROOT / "training_config" / "lstm.jsonnet"

SMALL_MODEL_OVERRIDES = {
    "model.embedder.word_dim": 48,
    "model.embedder.character_dim": 32,
    "model.encoder.hidden_dim": 48,
    "model.encoder.dropout": 0,
    "model.entity_scorer.tag_dim": 8,
    "model.entity_scorer.label_state_dim": 12,
    "model.entity_scorer.hidden_dim": 96,
    "model.relation_scorer.hidden_dim": 96,
    "model.relation_scorer.dropout": 0,
    "model.word_dropout": 0,
    "model.adversarial_norm": 0,
    "model.mixed_precision": False,
    "data_loader.batch_size": 16,
    "trainer.num_epochs": 3,
    "trainer.stages": {"entities": 1, "local": 1, "global": 1},
    "trainer.optimizer.lr": 0.01,
    "trainer.learning_rate_scheduler": {"type": "linear_with_warmup", "warmup_steps": 0},
}


def read_records(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def read_sample_records(count=8):
    """Return the first `count` training records that have relations."""
    return [record for record in read_records(FIXTURES / "train.jsonl") if record["relations"]][
        :count
    ]


def run_allennlp(*arguments):
    from allennlp.commands import main

    import nnre_allennlp.plugin  # noqa: F401

    with pytest.MonkeyPatch.context() as patch, _restore_logging():
        patch.setattr(sys, "argv", ["pytest", *map(str, arguments)])
        patch.setattr(sys, "excepthook", sys.excepthook)
        patch.setattr("allennlp.commands.import_plugins", lambda: None)  # slow, and done above
        main()


def format_overrides(train_path, dev_path=None, settings=None):
    """Return the value of `-o`. `dev_path` defaults to `train_path`."""
    paths = {"train_data_path": train_path, "validation_data_path": dev_path or train_path}
    return json.dumps({**SMALL_MODEL_OVERRIDES, **paths, **(settings or {})}, default=str)


def train(run_directory, train_path, dev_path=None, settings=None, recover=False, config=CONFIG):
    """Train into `run_directory` and return the archive's path."""
    flags = ["--recover"] if recover else []
    run_allennlp(
        "train",
        config,
        "-s",
        run_directory,
        "-o",
        format_overrides(train_path, dev_path, settings),
        *flags,
    )
    return run_directory / "model.tar.gz"


def load_predictor(archive, **format_overrides):
    """Return the predictor of `archive`."""
    from allennlp.predictors import Predictor

    import nnre_allennlp.plugin  # noqa: F401

    return Predictor.from_path(archive, import_plugins=False, overrides=format_overrides)


def patch_load_archive(model, monkeypatch):
    """Make `load_archive` return `model`, which is faster than building it."""
    archive = SimpleNamespace(model=model)
    monkeypatch.setattr("allennlp.models.archival.load_archive", lambda *_: archive)


def copy_weights(model):
    """Return a copy of `model`'s state dict, without the calibrator."""
    return {
        name: tensor.clone()
        for name, tensor in model.state_dict().items()
        if "calibrator" not in name
    }


def read_final_metrics(run_directory):
    return json.loads((run_directory / "metrics.json").read_text())


def assert_same_records(actual, expected):
    """Scores may differ in their last digit, because the summation order varies."""

    def split_scores(records):
        copies = json.loads(json.dumps(records))
        items = [item for record in copies for item in record["entities"] + record["relations"]]
        return copies, [item.pop("score") for item in items]

    (actual, scores), (expected, expected_scores) = split_scores(actual), split_scores(expected)
    assert actual == expected
    assert scores == pytest.approx(expected_scores, abs=2e-4)


@contextmanager
def _restore_logging():
    """Remove the log handlers that training adds, since pytest closes their streams."""
    loggers = [logging.getLogger(), logging.getLogger("tqdm")]
    saved_states = [(logger.level, logger.handlers[:]) for logger in loggers]
    try:
        yield
    finally:
        for logger, (level, handlers) in zip(loggers, saved_states, strict=True):
            for handler in set(logger.handlers) - set(handlers):
                handler.close()
            logger.setLevel(level)
            logger.handlers[:] = handlers
